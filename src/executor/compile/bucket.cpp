#include <algorithm>
#include <array>

#include "executor/compile/kernels.h"
#include "executor/compile/row_evaluator.h"
#include "executor/expression_shapes.h"
#include "functions/bucket_mapper.h"
#include "pg/memory.h"
#include "vector/kernels/step_function.h"

namespace columnar {
namespace {

// A function that is constant over each run of a bucket.
class BucketSteps : public StepFunction {
 public:
  explicit BucketSteps(const Bucket& bucket) : mapper_(bucket) {}

  // It cannot fail, because it is also asked about the bounds of rows that are filtered out.
  Step StepOf(int64_t argument) final {
    if (!mapper_.IsRegular(argument)) return {argument, argument};
    const BucketRun& run = mapper_.Locate(argument);
    return {run.first, run.last};
  }

 protected:
  BucketMapper mapper_;
};

class BucketStarts final : public BucketSteps {
 public:
  BucketStarts(const Bucket& bucket, ExprContext* context)
      : BucketSteps(bucket), type_(ColumnTypeOf(bucket.result_type)), context_(context) {}

  void Compute(const Column& arguments, Column& results) override {
    results.Reset(type_.kind);
    const pg::ContextScope scope(context_->ecxt_per_tuple_memory);
    pg::Call([&] {
      for (uint32_t row = 0; row < arguments.rows; ++row) {
        if (arguments.IsNull(row)) {
          results.AppendNull();
        } else {
          AppendDatum(results, type_, mapper_.Result(mapper_.Locate(arguments.integers[row]).key));
        }
      }
      ResetExprContext(context_);
    });
  }

 private:
  ColumnType type_;
  ExprContext* context_;
};

class CalendarField final : public BucketSteps {
 public:
  CalendarField(const Bucket& bucket, Compiler& compiler, Expr* field, List* arguments)
      : BucketSteps(bucket), evaluator_(compiler, field, arguments) {}

  void Compute(const Column& arguments, Column& results) override {
    SelectAll(arguments.rows, rows_);
    evaluator_.Evaluate(std::array{&arguments}, rows_, results);
  }

 private:
  RowEvaluator evaluator_;
  Selection rows_;
};

// For extract(field from t) and date_part: a bucket of t within whose runs the field stays the
// same. Jumps.
bool RecognizeCalendarField(const FunctionCall& call, Bucket* bucket) {
  const bool has_zone =
      call.function == F_EXTRACT_TEXT_TIMESTAMPTZ || call.function == F_DATE_PART_TEXT_TIMESTAMPTZ;
  if (!has_zone && call.function != F_EXTRACT_TEXT_TIMESTAMP &&
      call.function != F_DATE_PART_TEXT_TIMESTAMP) {
    return false;
  }
  if (!IsA(call.argument(0), Const) || castNode(Const, call.argument(0))->constisnull) return false;
  const std::string_view field = VarlenaBytes(castNode(Const, call.argument(0))->constvalue);
  constexpr std::array<std::string_view, 10> kHourlyFields = {
      "hour", "day", "dow", "isodow", "doy", "week", "month", "quarter", "year", "isoyear"};
  if (field != "minute" && std::ranges::count(kHourlyFields, field) == 0) return false;
  Const* unit = makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
                          CStringGetTextDatum(field == "minute" ? "minute" : "hour"), false, false);
  FuncExpr* truncation = makeFuncExpr(
      has_zone ? F_DATE_TRUNC_TEXT_TIMESTAMPTZ : F_DATE_TRUNC_TEXT_TIMESTAMP,
      has_zone ? TIMESTAMPTZOID : TIMESTAMPOID, lappend(lappend(NIL, unit), call.argument(1)),
      InvalidOid, DEFAULT_COLLATION_OID, COERCE_EXPLICIT_CALL);
  return RecognizeBucket(&truncation->xpr, bucket) && bucket->source == call.argument(1);
}

}  // namespace

ExpressionPtr CompileBucket(Compiler& compiler, Expr* expression) {
  Bucket bucket;
  if (pg::Call([&] { return RecognizeBucket(expression, &bucket); })) {
    return MakeSteps(compiler.Value(bucket.source),
                     std::make_unique<BucketStarts>(bucket, compiler.context()));
  }
  const FunctionCall call(expression);
  if (!pg::Call([&] { return RecognizeCalendarField(call, &bucket); })) return nullptr;
  Expr* field = pg::Call([&] {
    Expr* copy = AsExpr(copyObjectImpl(expression));
    lsecond(FunctionCall(copy).arguments) = makeVar(OUTER_VAR, 1, bucket.source_type, -1, 0, 0);
    return copy;
  });
  List* arguments = pg::Call([&] { return lappend(NIL, bucket.source); });
  return MakeSteps(compiler.Value(bucket.source),
                   std::make_unique<CalendarField>(bucket, compiler, field, arguments));
}

}  // namespace columnar
