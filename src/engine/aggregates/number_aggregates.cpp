#include "engine/aggregates/functions.h"
#include "engine/aggregates/number_states.h"
#include "engine/aggregates/state_aggregate.h"

namespace columnar {

AggregateFunctionPtr MakeCount() { return MakeStateAggregate(RowCount{}, {ValueKind::kInteger}); }

AggregateFunctionPtr MakeIntegerSum() {
  return MakeStateAggregate(IntegerSum{},
                            {ValueKind::kBytes, ValueKind::kInteger, ValueKind::kInteger});
}

AggregateFunctionPtr MakeCheckedBigintSum() {
  return MakeStateAggregate(CheckedBigintSum{}, {ValueKind::kInteger});
}

AggregateFunctionPtr MakeFloatSum(ValueKind kind) {
  if (kind == ValueKind::kFloat32) return MakeStateAggregate(FloatSum<float>{}, {kind});
  return MakeStateAggregate(FloatSum<double>{}, {kind});
}

AggregateFunctionPtr MakeFloatMean(ValueKind kind) {
  if (kind == ValueKind::kFloat32) return MakeStateAggregate(WidenedMean{}, {ValueKind::kFloat64});
  return MakeStateAggregate(FloatMean{}, {ValueKind::kFloat64});
}

AggregateFunctionPtr MakeFloatMoments() {
  return MakeStateAggregate(FloatMoments{},
                            std::vector(FloatMoments::kResults, ValueKind::kFloat64));
}

AggregateFunctionPtr MakeBitwise(BitOperation operation) {
  const auto make = [](auto empty) { return MakeStateAggregate(empty, {ValueKind::kInteger}); };
  if (operation == BitOperation::kAnd) return make(CombinedBits<std::bit_and<>, -1>{});
  return operation == BitOperation::kOr ? make(CombinedBits<std::bit_or<>, 0>{})
                                        : make(CombinedBits<std::bit_xor<>, 0>{});
}

AggregateFunctionPtr MakeExtreme(ValueKind kind, bool greatest) {
  if (IsFloat(kind)) {
    return greatest ? MakeStateAggregate(FloatExtreme<true>{}, {kind})
                    : MakeStateAggregate(FloatExtreme<false>{}, {kind});
  }
  return greatest ? MakeStateAggregate(IntegerExtreme<true>{}, {kind})
                  : MakeStateAggregate(IntegerExtreme<false>{}, {kind});
}

}  // namespace columnar
