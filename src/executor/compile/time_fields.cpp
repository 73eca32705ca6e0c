// extract and date_part.

#include "vector/kernels/time_fields.h"

#include <algorithm>
#include <array>
#include <utility>

#include "executor/compile/bucket_steps.h"
#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/compile/time_zones.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "pg/nodes.h"

namespace columnar {
namespace {

// Jumps.
std::optional<TimeField> TimeFieldNamed(Datum name) {
  // In the order of TimeField.
  constexpr std::array kUnits = {DTK_EPOCH, DTK_MICROSEC, DTK_MILLISEC, DTK_SECOND, DTK_MINUTE,
                                 DTK_HOUR,  DTK_DAY,      DTK_DOW,      DTK_ISODOW, DTK_DOY,
                                 DTK_WEEK,  DTK_MONTH,    DTK_QUARTER,  DTK_YEAR,   DTK_ISOYEAR};
  const char* given = TextDatumGetCString(name);
  char* lower = downcase_truncate_identifier(given, static_cast<int>(strlen(given)), false);
  int unit = 0;
  int type = DecodeUnits(0, lower, &unit);
  if (type == UNKNOWN_FIELD) type = DecodeSpecial(0, lower, &unit);
  const auto* found = std::ranges::find(kUnits, unit);
  if (found == kUnits.end() || type != (unit == DTK_EPOCH ? RESERV : UNITS)) return std::nullopt;
  return static_cast<TimeField>(found - kUnits.begin());
}

// Computes a field once for each run of a bucket within which it stays the same.
class CalendarField final : public BucketSteps {
 public:
  CalendarField(const Bucket& bucket, FunctionCaller field)
      : BucketSteps(bucket), field_(std::move(field)) {}

  void Compute(const Column& arguments, Column& results) override {
    SelectAll(arguments.rows, rows_);
    const Column& values = field_.Apply(std::array{&arguments}, rows_, arguments.rows);
    results.Reset(values.kind);
    for (const uint16_t row : rows_) results.AppendFrom(values, row);
  }

 private:
  FunctionCaller field_;
  Selection rows_;
};

// Jumps.
bool RecognizeBucketOfField(TimeField field, Expr* moment, Bucket* bucket) {
  return field >= TimeField::kMinute &&
         RecognizeTruncation(field == TimeField::kMinute ? "minute" : "hour", moment, bucket);
}

ExpressionPtr CompileFieldOfMoment(Compiler& compiler, Expr* expression, TimeField field,
                                   bool has_zone) {
  Expr* moment = FunctionCall(expression).argument(1);
  const ValueKind kind = ColumnTypeOf(expression).kind;
  FunctionCaller caller(
      kind,
      MakeFieldOfMoment(field, IsFloat(kind), has_zone ? ClockOf(session_timezone) : LocalTime()),
      CompileFallback(compiler, expression, OnlyOperand(moment)));
  Bucket bucket;
  if (!pg::Call([&] { return RecognizeBucketOfField(field, moment, &bucket); })) {
    return MakeCall(CompileOperands(compiler, OnlyOperand(moment)), std::move(caller));
  }
  return MakeSteps(compiler.Value(moment),
                   std::make_unique<CalendarField>(bucket, std::move(caller)));
}

}  // namespace

ExpressionPtr CompileTimeField(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const auto is_either = [&](Oid a, Oid b) { return call.function == a || call.function == b; };
  const bool has_zone = is_either(F_EXTRACT_TEXT_TIMESTAMPTZ, F_DATE_PART_TEXT_TIMESTAMPTZ);
  const bool of_moment =
      has_zone || is_either(F_EXTRACT_TEXT_TIMESTAMP, F_DATE_PART_TEXT_TIMESTAMP);
  const bool of_span = is_either(F_EXTRACT_TEXT_INTERVAL, F_DATE_PART_TEXT_INTERVAL);
  if (!of_moment && !of_span && call.function != F_EXTRACT_TEXT_DATE) return nullptr;
  const std::optional<Datum> name = compiler.KnownValue(call.argument(0));
  const auto field = name ? pg::Call([&] { return TimeFieldNamed(*name); }) : std::nullopt;
  if (!field) return nullptr;
  if (of_moment) return CompileFieldOfMoment(compiler, expression, *field, has_zone);
  if (of_span ? *field > TimeField::kDay : *field < TimeField::kDay) return nullptr;
  return CompileCall(
      compiler, expression, OnlyOperand(call.argument(1)),
      of_span ? MakeFieldOfSpan(*field, TypeOf(expression) == FLOAT8OID) : MakeFieldOfDay(*field));
}

}  // namespace columnar
