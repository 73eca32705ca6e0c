#pragma once

#include "functions/bucket_mapper.h"
#include "vector/kernels/local_time.h"

namespace columnar {

inline LocalTime ClockOf(pg_tz* zone) {
  return LocalTime([zone](int64_t moment) {
    const OffsetSpan span = BucketMapper({.width = 1, .zone = zone}).SpanAround(moment);
    return LocalTime::Span{span.first, span.last, span.offset};
  });
}

}  // namespace columnar
