#pragma once

#include <optional>

#include "options/table_options.h"
#include "storage/directory.h"

namespace columnar {

// In microseconds from PostgreSQL's epoch, `end` excluded.
struct TimeWindow {
  int64_t begin = 0;
  int64_t end = 0;
};

// Of times, windows or values, with both ends included.
struct ClosedRange {
  int64_t first = 0;
  int64_t last = 0;

  bool Overlaps(ClosedRange other) const { return first <= other.last && other.first <= last; }
};

// Cuts a table's time into numbered windows.
class TimeWindows {
 public:
  // Holds the rows whose time is NULL or infinite, and all rows if there is no time column. It
  // never expires.
  static constexpr int64_t kTimeless = INT64_MAX;

  TimeWindows(Relation table, const TableOptions& options);

  AttrNumber column() const { return column_; }
  // A value of the column in microseconds, unless it is timeless.
  std::optional<int64_t> TimeOf(int64_t value) const;
  std::optional<int64_t> TimeOf(const RowBatch& batch, uint32_t row) const;
  // The values of the column that lie in `window`.
  ClosedRange ValuesOf(TimeWindow window) const;
  // A value as a SegmentEntry has it. An integer stays as it is, since its unit can be changed.
  std::optional<int64_t> BoundOf(int64_t value) const;

  int64_t NumberOf(std::optional<int64_t> time) const;
  TimeWindow Bounds(int64_t number) const;

  // A segment's finite times, and their windows. Nothing if it has none, or goes by another column.
  std::optional<ClosedRange> TimesOf(const SegmentEntry& segment) const;
  std::optional<ClosedRange> NumbersOf(const SegmentEntry& segment) const;
  // The one window that holds the whole segment, if that is known.
  std::optional<int64_t> NumberOf(const SegmentEntry& segment) const;

 private:
  AttrNumber column_;
  int64_t width_;
  bool is_integer_ = false;
  // A value's time is value * multiplier_ / divisor_ + origin_.
  int64_t multiplier_ = 1;
  int64_t divisor_ = 1;
  int64_t origin_ = 0;
};

}  // namespace columnar
