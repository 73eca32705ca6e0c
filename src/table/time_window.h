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
  int64_t NumberOf(std::optional<int64_t> time) const;
  // The one window that holds the whole segment, if that is known.
  std::optional<int64_t> NumberOf(const SegmentEntry& segment) const;
  TimeWindow Bounds(int64_t number) const;

 private:
  AttrNumber column_;
  bool is_date_;
  int64_t width_;
};

}  // namespace columnar
