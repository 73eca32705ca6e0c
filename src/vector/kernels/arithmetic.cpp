#include "vector/kernels/arithmetic.h"

#include <cmath>
#include <utility>

#include "base/error.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

ValueKind KindOfNumber(NumberType type) {
  if (!IsFloat(type)) return ValueKind::kInteger;
  return type == NumberType::kFloat32 ? ValueKind::kFloat32 : ValueKind::kFloat64;
}

int64_t GreatestOf(NumberType type) {
  constexpr int64_t kGreatest[] = {INT16_MAX, INT32_MAX, INT64_MAX};
  return kGreatest[static_cast<int>(type)];
}

[[noreturn]] void ThrowOutOfRange(NumberType type) {
  constexpr const char* kNames[] = {"smallint", "integer", "bigint"};
  throw Error(sqlstate::kNumericValueOutOfRange,
              Format("%s out of range", kNames[static_cast<int>(type)]));
}

[[noreturn]] void ThrowFloatRange(const char* direction) {
  throw Error(sqlstate::kNumericValueOutOfRange, Format("value out of range: %s", direction));
}

[[noreturn]] void ThrowDivisionByZero() {
  throw Error(sqlstate::kDivisionByZero, "division by zero");
}

// Returns whether the result overflowed 64 bits.
template <Operation kOperation>
bool ApplyToIntegers(int64_t a, int64_t b, int64_t& result) {
  if constexpr (kOperation == Operation::kAdd) return __builtin_add_overflow(a, b, &result);
  if constexpr (kOperation == Operation::kSubtract) return __builtin_sub_overflow(a, b, &result);
  if constexpr (kOperation == Operation::kMultiply) return __builtin_mul_overflow(a, b, &result);
  if (b == 0) ThrowDivisionByZero();
  // The processor traps on the least integer divided by -1.
  if (b == -1) return __builtin_sub_overflow(0, kOperation == Operation::kDivide ? a : 0, &result);
  result = kOperation == Operation::kDivide ? a / b : a % b;
  return false;
}

template <Operation kOperation, typename Float>
Float ApplyToFloats(Float a, Float b) {
  Float result;
  if constexpr (kOperation == Operation::kAdd) {
    result = a + b;
  } else if constexpr (kOperation == Operation::kSubtract) {
    result = a - b;
  } else if constexpr (kOperation == Operation::kMultiply) {
    result = a * b;
    if (result == 0 && a != 0 && b != 0) ThrowFloatRange("underflow");
  } else {
    if (b == 0 && !std::isnan(a)) ThrowDivisionByZero();
    result = a / b;
    if (result == 0 && a != 0 && !std::isinf(b)) ThrowFloatRange("underflow");
  }
  if (std::isinf(result) && !std::isinf(a) && !std::isinf(b)) ThrowFloatRange("overflow");
  return result;
}

template <Operation kOperation>
class Arithmetic final : public Expression {
 public:
  Arithmetic(ExpressionPtr left, ExpressionPtr right, NumberType type)
      : left_(std::move(left)), right_(std::move(right)), type_(type) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    const Column& left = left_->Evaluate(batch, rows);
    const Column& right = right_->Evaluate(batch, rows);
    StartFlat(KindOfNumber(type_), batch.rows(), result_);
    AddNulls(left, result_);
    AddNulls(right, result_);
    rows = PresentRows(result_, rows, present_);
    if (type_ == NumberType::kFloat32) {
      ComputeFloats<float>(left, right, rows);
    } else if (type_ == NumberType::kFloat64) {
      ComputeFloats<double>(left, right, rows);
    } else {
      ComputeIntegers(left, right, rows);
    }
    return result_;
  }

 private:
  void ComputeIntegers(const Column& left, const Column& right, Rows rows) {
    const int64_t greatest = GreatestOf(type_);
    int64_t* out = result_.integers.data();
    for (const uint16_t row : rows) {
      int64_t value = 0;
      if (ApplyToIntegers<kOperation>(left.IntegerAt(row), right.IntegerAt(row), value) ||
          value > greatest || value < -greatest - 1) {
        ThrowOutOfRange(type_);
      }
      out[row] = value;
    }
  }

  template <typename Float>
  void ComputeFloats(const Column& left, const Column& right, Rows rows) {
    double* out = result_.floats.data();
    for (const uint16_t row : rows) {
      out[row] = ApplyToFloats<kOperation>(static_cast<Float>(left.FloatAt(row)),
                                           static_cast<Float>(right.FloatAt(row)));
    }
  }

  ExpressionPtr left_;
  ExpressionPtr right_;
  NumberType type_;
  Selection present_;
  Column result_;
};

class NumberCast final : public Expression {
 public:
  NumberCast(ExpressionPtr operand, NumberType to) : operand_(std::move(operand)), to_(to) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    const Column& source = operand_->Evaluate(batch, rows);
    StartFlat(KindOfNumber(to_), batch.rows(), result_);
    AddNulls(source, result_);
    for (const uint16_t row : PresentRows(source, rows, present_)) {
      if (IsFloat(source.kind)) {
        Store(row, source.FloatAt(row));
      } else {
        Store(row, source.IntegerAt(row));
      }
    }
    return result_;
  }

 private:
  void Store(uint16_t row, int64_t value) {
    if (to_ == NumberType::kFloat32) {
      result_.floats[row] = static_cast<float>(value);
    } else if (to_ == NumberType::kFloat64) {
      result_.floats[row] = static_cast<double>(value);
    } else {
      if (value > GreatestOf(to_) || value < -GreatestOf(to_) - 1) ThrowOutOfRange(to_);
      result_.integers[row] = value;
    }
  }

  void Store(uint16_t row, double value) {
    if (IsFloat(to_)) {
      const auto narrowed = static_cast<float>(value);
      if (std::isinf(narrowed) && !std::isinf(value)) ThrowFloatRange("overflow");
      if (narrowed == 0 && value != 0) ThrowFloatRange("underflow");
      result_.floats[row] = narrowed;
      return;
    }
    // Unlike the greatest integer, the least is exact as a float.
    const auto least = static_cast<double>(-GreatestOf(to_) - 1);
    const double rounded = std::rint(value);
    if (!(rounded >= least && rounded < -least)) ThrowOutOfRange(to_);
    result_.integers[row] = static_cast<int64_t>(rounded);
  }

  ExpressionPtr operand_;
  NumberType to_;
  Selection present_;
  Column result_;
};

}  // namespace

ExpressionPtr MakeArithmetic(ExpressionPtr left, Operation operation, ExpressionPtr right,
                             NumberType result) {
  using enum Operation;
  const auto make = [&]<Operation kOperation>() -> ExpressionPtr {
    return std::make_unique<Arithmetic<kOperation>>(std::move(left), std::move(right), result);
  };
  switch (operation) {
    case kAdd:
      return make.operator()<kAdd>();
    case kSubtract:
      return make.operator()<kSubtract>();
    case kMultiply:
      return make.operator()<kMultiply>();
    case kDivide:
      return make.operator()<kDivide>();
    default:
      return make.operator()<kModulo>();
  }
}

ExpressionPtr MakeCast(ExpressionPtr operand, NumberType from, NumberType to) {
  // Values are held at full width, so widening changes nothing.
  if (IsFloat(from) == IsFloat(to) && from <= to) return operand;
  return std::make_unique<NumberCast>(std::move(operand), to);
}

}  // namespace columnar
