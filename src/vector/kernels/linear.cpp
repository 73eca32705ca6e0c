#include "vector/kernels/linear.h"

#include <algorithm>
#include <utility>

#include "vector/column_access.h"
#include "vector/simd.h"

namespace columnar {
namespace {

class LinearCall final : public Expression {
 public:
  LinearCall(Operands operands, FunctionCaller caller, LinearForm form)
      : operands_(std::move(operands)), caller_(std::move(caller)), form_(form) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    const Arguments arguments = operands_.Evaluate(batch, rows);
    const Column& x = *arguments[form_.operand];
    if (x.IsDictionary() || rows.size() * 2 < SpanOf(rows) || !CannotOverflow(batch, x, rows)) {
      return caller_.Apply(arguments, rows, batch.rows());
    }
    StartFlat(ValueKind::kInteger, batch.rows(), result_);
    result_.nulls = x.nulls;
    const int64_t* in = x.integers.data();
    int64_t* out = result_.integers.data();
    const LinearForm form = form_;
#pragma GCC unroll 4
    for (size_t row = rows[0], end = rows.back() + 1; row < end; ++row) {
      out[row] = in[row] * form.factor + form.offset;
    }
    return result_;
  }

  // Nothing is known of a zone in which some row might overflow.
  std::optional<Zone> ZoneOf(ZoneSource& source) override {
    std::optional<Zone> zone = operands_[form_.operand].ZoneOf(source);
    if (!zone || !zone->has_values) return zone;
    BlockStatistics& values = zone->values;
    const std::optional<int64_t> of_min = ValueAt(values.min_integer);
    const std::optional<int64_t> of_max = ValueAt(values.max_integer);
    if (!values.has_bounds || !of_min || !of_max) return std::nullopt;
    values.min_integer = std::min(*of_min, *of_max);
    values.max_integer = std::max(*of_min, *of_max);
    const __int128 sum = __int128{values.sum} * form_.factor +
                         __int128{form_.offset} * (int64_t{zone->rows} - values.null_count);
    values.sum = static_cast<int64_t>(sum);
    values.has_sum = values.has_sum && zone->rows > 0 && values.sum == sum;
    return zone;
  }

 private:
  std::optional<int64_t> ValueAt(int64_t x) const {
    const __int128 value = __int128{x} * form_.factor + form_.offset;
    if (value < -form_.greatest - 1 || value > form_.greatest) return std::nullopt;
    return static_cast<int64_t>(value);
  }

  bool CannotOverflow(Batch& batch, const Column& x, Rows rows) {
    if (ZoneOf(batch)) return true;
    const simd::IntegerSummary range = simd::SummarizeIntegers(
        &x.integers[rows[0]], x.nulls.empty() ? nullptr : &x.nulls[rows[0]], SpanOf(rows));
    return ValueAt(range.min) && ValueAt(range.max);
  }

  Operands operands_;
  FunctionCaller caller_;
  LinearForm form_;
  Column result_;
};

}  // namespace

ExpressionPtr MakeLinearCall(Operands operands, FunctionCaller caller, LinearForm form) {
  return std::make_unique<LinearCall>(std::move(operands), std::move(caller), form);
}

}  // namespace columnar
