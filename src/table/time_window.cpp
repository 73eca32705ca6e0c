#include "table/time_window.h"

#include <algorithm>
#include <array>

namespace columnar {
namespace {

template <typename Integer>
Integer DivideDownwards(Integer dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

int64_t Saturate(__int128 value, int64_t min = INT64_MIN, int64_t max = INT64_MAX) {
  return static_cast<int64_t>(std::clamp<__int128>(value, min, max));
}

}  // namespace

TimeWindows::TimeWindows(Relation table, const TableOptions& options)
    : column_(options.time_column), width_(options.partition_interval_us) {
  if (column_ == InvalidAttrNumber) return;
  if (options.time_unit) {
    constexpr std::array<int64_t, 4> kMultipliers = {USECS_PER_SEC, 1000, 1, 1};
    is_integer_ = true;
    multiplier_ = kMultipliers.at(static_cast<size_t>(*options.time_unit));
    divisor_ = options.time_unit == TableOptions::TimeUnit::kNanoseconds ? 1000 : 1;
    origin_ = (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
  } else if (TupleDescAttr(RelationGetDescr(table), column_ - 1)->atttypid == DATEOID) {
    multiplier_ = USECS_PER_DAY;
  }
}

std::optional<int64_t> TimeWindows::TimeOf(int64_t value) const {
  if (divisor_ != 1) value = DivideDownwards(value, divisor_);
  const __int128 time = static_cast<__int128>(value) * multiplier_ + origin_;
  if (IS_VALID_TIMESTAMP(time)) return static_cast<int64_t>(time);
  // Dates and counts reach further than timestamps. Dates beyond count as infinite.
  if (!is_integer_) return std::nullopt;
  return Saturate(time, MIN_TIMESTAMP, END_TIMESTAMP - 1);
}

std::optional<int64_t> TimeWindows::TimeOf(const RowBatch& batch, uint32_t row) const {
  if (column_ == InvalidAttrNumber) return std::nullopt;
  const Column& times = batch.columns[column_ - 1];
  return times.IsNull(row) ? std::nullopt : TimeOf(times.IntegerAt(row));
}

ClosedRange TimeWindows::ValuesOf(TimeWindow window) const {
  const auto first_from = [&](__int128 time) {
    return -DivideDownwards(origin_ - time, multiplier_) * divisor_;
  };
  const bool is_first = is_integer_ && window.begin <= MIN_TIMESTAMP;
  const bool is_last = is_integer_ && window.end >= END_TIMESTAMP;
  return {is_first ? INT64_MIN : Saturate(first_from(window.begin)),
          is_last ? INT64_MAX : Saturate(first_from(window.end) - 1)};
}

std::optional<int64_t> TimeWindows::BoundOf(int64_t value) const {
  return is_integer_ ? value : TimeOf(value);
}

int64_t TimeWindows::NumberOf(std::optional<int64_t> time) const {
  return time ? DivideDownwards(*time, width_) : kTimeless;
}

TimeWindow TimeWindows::Bounds(int64_t number) const {
  const __int128 begin = static_cast<__int128>(number) * width_;
  return {Saturate(begin), Saturate(begin + width_)};
}

std::optional<ClosedRange> TimeWindows::TimesOf(const SegmentEntry& segment) const {
  if (segment.time_column != column_ || segment.min_time > segment.max_time) return std::nullopt;
  if (!is_integer_) return ClosedRange{segment.min_time, segment.max_time};
  return ClosedRange{TimeOf(segment.min_time).value_or(0), TimeOf(segment.max_time).value_or(0)};
}

std::optional<ClosedRange> TimeWindows::NumbersOf(const SegmentEntry& segment) const {
  const std::optional<ClosedRange> times = TimesOf(segment);
  if (!times) return std::nullopt;
  return ClosedRange{NumberOf(times->first), NumberOf(times->last)};
}

std::optional<int64_t> TimeWindows::NumberOf(const SegmentEntry& segment) const {
  if (column_ == InvalidAttrNumber) return kTimeless;
  if (segment.time_column != column_) return std::nullopt;
  const std::optional<ClosedRange> numbers = NumbersOf(segment);
  if (!numbers) return kTimeless;
  if (segment.Has(SegmentEntry::kHasTimelessRows) || numbers->first != numbers->last) {
    return std::nullopt;
  }
  return numbers->first;
}

}  // namespace columnar
