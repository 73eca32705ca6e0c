#include "table/time_window.h"

#include <algorithm>

namespace columnar {

TimeWindows::TimeWindows(Relation table, const TableOptions& options)
    : column_(options.time_column),
      is_date_(column_ != InvalidAttrNumber &&
               TupleDescAttr(RelationGetDescr(table), column_ - 1)->attlen == sizeof(DateADT)),
      width_(options.partition_interval_us) {}

std::optional<int64_t> TimeWindows::TimeOf(int64_t value) const {
  // Dates reach further than timestamps. Those beyond count as infinite.
  int64_t time = value;
  if (is_date_ && __builtin_mul_overflow(value, USECS_PER_DAY, &time)) return std::nullopt;
  if (!IS_VALID_TIMESTAMP(time)) return std::nullopt;
  return time;
}

std::optional<int64_t> TimeWindows::TimeOf(const RowBatch& batch, uint32_t row) const {
  if (column_ == InvalidAttrNumber) return std::nullopt;
  const Column& times = batch.columns[column_ - 1];
  return times.IsNull(row) ? std::nullopt : TimeOf(times.IntegerAt(row));
}

int64_t TimeWindows::NumberOf(std::optional<int64_t> time) const {
  if (!time) return kTimeless;
  return *time / width_ - (*time % width_ < 0 ? 1 : 0);
}

std::optional<int64_t> TimeWindows::NumberOf(const SegmentEntry& segment) const {
  if (column_ == InvalidAttrNumber) return kTimeless;
  if (segment.time_column != column_) return std::nullopt;
  if (segment.min_time > segment.max_time) return kTimeless;
  const int64_t first = NumberOf(segment.min_time);
  if (segment.Has(SegmentEntry::kHasTimelessRows) || NumberOf(segment.max_time) != first) {
    return std::nullopt;
  }
  return first;
}

TimeWindow TimeWindows::Bounds(int64_t number) const {
  const auto start_of = [&](__int128 window) {
    return static_cast<int64_t>(std::clamp<__int128>(window * width_, INT64_MIN, INT64_MAX));
  };
  return {start_of(number), start_of(static_cast<__int128>(number) + 1)};
}

}  // namespace columnar
