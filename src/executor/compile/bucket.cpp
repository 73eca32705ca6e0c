#include "base/host_thread.h"
#include "executor/compile/bucket_steps.h"
#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "functions/calendar.h"
#include "pg/memory.h"
#include "pg/nodes.h"
#include "vector/kernels/decimal_math.h"

namespace columnar {
namespace {

class BucketStarts final : public BucketSteps {
 public:
  explicit BucketStarts(const Bucket& bucket)
      : BucketSteps(bucket), type_(ColumnTypeOf(bucket.result_type)) {}

  void Compute(const Column& arguments, Column& results) override {
    results.Reset(type_.kind);
    for (uint32_t row = 0; row < arguments.rows; ++row) {
      const int64_t value = arguments.integers[row];
      if (arguments.IsNull(row)) {
        results.AppendNull();
      } else if (!IsRegular(value) || !AppendResult(Locate(value).key, results)) {
        RunOnHost([&] { AppendIrregular(value, results); });
      }
    }
  }

 private:
  bool AppendResult(int64_t key, Column& results) const {
    constexpr int kMicrosecondDigits = 6;
    const Bucket& bucket = mapper_.bucket();
    if (bucket.form == BucketForm::kEpochNumeric) {
      const std::optional<Decimal> seconds = decimal_math::RoundTo(
          {key + kUnixEpochSeconds * USECS_PER_SEC, kMicrosecondDigits}, bucket.scale);
      if (!seconds) return false;
      AppendDecimal(*seconds, results);
    } else if (bucket.form == BucketForm::kFloat8) {
      results.AppendFloat(static_cast<double>(key));
    } else {
      results.AppendInteger(key);
    }
    return true;
  }

  void AppendIrregular(int64_t value, Column& results) const {
    const pg::ScratchContext scratch;
    BucketMapper mapper(mapper_.bucket());
    pg::Call([&] { AppendDatum(results, type_, mapper.Result(mapper.Locate(value).key)); });
  }

  ColumnType type_;
};

}  // namespace

bool RecognizeTruncation(const char* unit, Expr* moment, Bucket* bucket) {
  const Oid truncation = TypeOf(moment) == TIMESTAMPTZOID ? F_DATE_TRUNC_TEXT_TIMESTAMPTZ
                                                          : F_DATE_TRUNC_TEXT_TIMESTAMP;
  Expr* name = MakeValue(TEXTOID, CStringGetTextDatum(unit));
  return RecognizeBucket(MakeCall(truncation, {name, moment}), bucket) && bucket->source == moment;
}

BucketSteps::BucketSteps(const Bucket& bucket) : mapper_(bucket) {}

StepFunction::Step BucketSteps::StepOf(int64_t argument) {
  if (!IsRegular(argument)) return {argument, argument};
  const BucketRun& run = Locate(argument);
  return {run.first, run.last};
}

const BucketRun& BucketSteps::Locate(int64_t value) {
  COLUMNAR_ASSERT(IsRegular(value));
  if (mapper_.bucket().zone == nullptr) return mapper_.Locate(value);
  auto known = by_end_of_span_.lower_bound(value);
  if (known == by_end_of_span_.end() || known->second.first_run.first > value) {
    BucketMapper mapper(mapper_.bucket());
    OffsetSpan span;
    BucketRun first_run;
    RunOnHost([&] {
      span = mapper.SpanAround(value);
      first_run = mapper.Locate(span.first);
    });
    known = by_end_of_span_.insert_or_assign(span.last, SpanMapper{first_run, mapper}).first;
  }
  SpanMapper& span = known->second;
  return span.first_run.Contains(value) ? span.first_run : span.mapper.Locate(value);
}

ExpressionPtr CompileBucket(Compiler& compiler, Expr* expression) {
  Bucket bucket;
  if (!pg::Call([&] { return RecognizeBucket(expression, &bucket); })) return nullptr;
  return MakeSteps(compiler.Value(bucket.source), std::make_unique<BucketStarts>(bucket));
}

}  // namespace columnar
