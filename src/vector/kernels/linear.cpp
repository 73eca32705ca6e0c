#include "vector/kernels/linear.h"

#include <algorithm>
#include <utility>

namespace columnar {
namespace {

class LinearCall final : public Expression {
 public:
  LinearCall(Operands operands, FunctionCaller caller, LinearForm form)
      : operands_(std::move(operands)), caller_(std::move(caller)), form_(form) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    return caller_.Apply(operands_.Evaluate(batch, rows), rows, batch.rows());
  }

  // Nothing is known of a zone in which some row might overflow.
  std::optional<Zone> ZoneOf(ZoneSource& source) override {
    std::optional<Zone> zone = operands_[form_.operand].ZoneOf(source);
    if (!zone || !zone->has_values) return zone;
    BlockStatistics& values = zone->values;
    const __int128 of_min = __int128{values.min_integer} * form_.factor + form_.offset;
    const __int128 of_max = __int128{values.max_integer} * form_.factor + form_.offset;
    const auto [low, high] = std::minmax(of_min, of_max);
    if (!values.has_bounds || low < -form_.greatest - 1 || high > form_.greatest) return {};
    values.min_integer = static_cast<int64_t>(low);
    values.max_integer = static_cast<int64_t>(high);
    const __int128 sum = __int128{values.sum} * form_.factor +
                         __int128{form_.offset} * (int64_t{zone->rows} - values.null_count);
    values.sum = static_cast<int64_t>(sum);
    values.has_sum = values.has_sum && zone->rows > 0 && values.sum == sum;
    return zone;
  }

 private:
  Operands operands_;
  FunctionCaller caller_;
  LinearForm form_;
};

}  // namespace

ExpressionPtr MakeLinearCall(Operands operands, FunctionCaller caller, LinearForm form) {
  return std::make_unique<LinearCall>(std::move(operands), std::move(caller), form);
}

}  // namespace columnar
