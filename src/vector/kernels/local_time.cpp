#include "vector/kernels/local_time.h"

#include <utility>

#include "base/host_thread.h"
#include "vector/kernels/time_math.h"

namespace columnar {

LocalTime::LocalTime(Question question) : question_(std::move(question)) {
  if (!question_) latest_ = {INT64_MIN, INT64_MAX, 0};
}

std::optional<int64_t> LocalTime::FromUtc(int64_t moment) {
  if (!time_math::IsOrdinary(moment)) return std::nullopt;
  return moment + SpanAround(moment).offset;
}

std::optional<int64_t> LocalTime::ToUtc(int64_t local) {
  if (!time_math::IsOrdinary(local)) return std::nullopt;
  const Span before = SpanAround(local - time_math::kDay);
  if (before.last >= local + time_math::kDay) return local - before.offset;
  // A time that is skipped goes by the offset before the change, and one that is repeated by that
  // after it.
  const int64_t by_next = local - SpanAround(before.last + 1).offset;
  return by_next > before.last ? by_next : local - before.offset;
}

LocalTime::Span LocalTime::SpanAround(int64_t moment) {
  if (moment >= latest_.first && moment <= latest_.last) return latest_;
  const auto known = spans_.lower_bound(moment);
  if (known != spans_.end() && known->second.first <= moment) return latest_ = known->second;
  RunOnHost([&] { latest_ = question_(moment); });
  return spans_[latest_.last] = latest_;
}

}  // namespace columnar
