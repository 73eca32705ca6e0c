#pragma once

#include <map>
#include <vector>

#include "table/maintenance.h"

namespace columnar {

using SegmentList = std::vector<const TableSummary::Segment*>;

// A table's segments, sorted by what compaction can do for them.
class SegmentsByWindow {
 public:
  SegmentsByWindow(const TableSummary& table, const TimeWindows& windows);

  // Those that lie within one window.
  const std::map<int64_t, SegmentList>& windows() const { return by_window_; }
  // Those that span windows, in the order of their first.
  const SegmentList& mixed() const { return mixed_; }

  // All windows, if its entry does not tell.
  ClosedRange SpanOf(const TableSummary::Segment& segment) const;
  // Whether a mixed segment may have windows that are worth their own.
  bool IsUnsorted(const TableSummary::Segment& segment) const;

  // The small segments of sparse windows, and the tiny ones of others, in the order of time.
  const SegmentList& strays() const { return strays_; }
  size_t windows_with_strays() const { return windows_with_strays_; }

  // The most of `segments` that have one window in common. They are in the order of mixed().
  SegmentList DeepestOverlap(const SegmentList& segments) const;

 private:
  const TimeWindows& time_windows_;
  std::map<int64_t, SegmentList> by_window_;
  SegmentList mixed_;
  SegmentList strays_;
  size_t windows_with_strays_ = 0;
};

}  // namespace columnar
