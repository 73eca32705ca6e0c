#pragma once

#include <map>

#include "functions/bucket_mapper.h"
#include "vector/kernels/step_function.h"

namespace columnar {

// As RecognizeBucket, for date_trunc of a timestamp with or without a zone. Jumps.
bool RecognizeTruncation(const char* unit, Expr* moment, Bucket* bucket);

// A function that is constant over each run of a bucket.
class BucketSteps : public StepFunction {
 public:
  explicit BucketSteps(const Bucket& bucket);

  // It cannot fail, because it is also asked about the bounds of rows that are filtered out.
  Step StepOf(int64_t argument) final;

 protected:
  bool IsRegular(int64_t value) const { return mapper_.IsRegular(value); }
  // On any thread, for a regular value.
  const BucketRun& Locate(int64_t value);

  BucketMapper mapper_;

 private:
  // Only the host can move a mapper to another UTC offset, or find the start of a bucket that
  // began under another. So each span keeps its own mapper, and its first run.
  struct SpanMapper {
    BucketRun first_run;
    BucketMapper mapper;
  };
  std::map<int64_t, SpanMapper> by_end_of_span_;
};

}  // namespace columnar
