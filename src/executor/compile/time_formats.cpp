// to_char of a time. PostgreSQL formats one time of each day, hour, minute or second that occurs.

#include <algorithm>
#include <string>

#include "executor/compile/bucket_steps.h"
#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "vector/column_access.h"
#include "vector/kernels/value_set.h"

namespace columnar {
namespace {

// The unit of date_trunc within which the format shows no change, or null. Letters that only look
// like a field make it finer than need be, which does no harm.
const char* UnitOfFormat(std::string_view format) {
  std::string letters;
  std::ranges::transform(format, std::back_inserter(letters), pg_ascii_toupper);
  const auto has_any = [&](std::initializer_list<const char*> fields) {
    return std::ranges::any_of(
        fields, [&](const char* field) { return letters.find(field) != std::string::npos; });
  };
  // A zone can change its name without changing its offset.
  if (has_any({"MS", "US", "FF", "TZ"})) return nullptr;
  if (has_any({"SS"})) return "second";
  if (has_any({"MI"})) return "minute";
  return has_any({"HH", "AM", "PM", "A.M.", "P.M."}) ? "hour" : "day";
}

class FormattedTimes final : public BucketSteps {
 public:
  FormattedTimes(const Bucket& bucket, FallbackPtr formatter)
      : BucketSteps(bucket), formatter_(std::move(formatter)) {}

  void Compute(const Column& arguments, Column& results) override {
    constexpr size_t kMostBytes = size_t{1} << 20;
    if (steps_.bytes() + texts_.bytes.size() > kMostBytes) {
      steps_.Clear();
      texts_ = {};
    }
    texts_.kind = ValueKind::kBytes;
    Buffer<uint32_t> steps(arguments.rows);
    Selection unknown;
    for (uint32_t row = 0; row < arguments.rows; ++row) {
      if (arguments.IsNull(row)) continue;
      const int64_t first = StepOf(arguments.integers[row]).first;
      steps[row] = steps_.FindOrAdd({reinterpret_cast<const char*>(&first), sizeof first});
      if (steps[row] == texts_.rows + unknown.size()) unknown.push_back(row);
    }
    if (!unknown.empty()) {
      formatter_->Evaluate(std::array{&arguments}, unknown, results);
      CheckRoomFor(texts_, results.bytes.size());
      for (uint32_t row = 0; row < results.rows; ++row) texts_.AppendFrom(results, row);
    }
    results.Reset(ValueKind::kBytes);
    for (uint32_t row = 0; row < arguments.rows; ++row)
      arguments.IsNull(row) ? results.AppendNull() : results.AppendFrom(texts_, steps[row]);
    CheckRoomFor(results, 0);
  }

 private:
  FallbackPtr formatter_;
  ValueSet steps_;  // by where they begin
  Column texts_;    // for each of those
};

}  // namespace

ExpressionPtr CompileTimeFormat(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const bool has_zone = call.function == F_TO_CHAR_TIMESTAMPTZ_TEXT;
  if (!has_zone && call.function != F_TO_CHAR_TIMESTAMP_TEXT) return nullptr;
  const std::optional<Datum> format = compiler.KnownValue(call.argument(1));
  const char* unit = format ? UnitOfFormat(VarlenaBytes(*format)) : nullptr;
  Expr* moment = call.argument(0);
  Bucket bucket;
  if (unit == nullptr || !pg::Call([&] { return RecognizeTruncation(unit, moment, &bucket); }))
    return nullptr;
  return MakeSteps(compiler.Value(moment),
                   std::make_unique<FormattedTimes>(
                       bucket, CompileFallback(compiler, expression, OnlyOperand(moment))));
}

}  // namespace columnar
