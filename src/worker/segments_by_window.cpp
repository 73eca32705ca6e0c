#include "worker/segments_by_window.h"

#include <algorithm>
#include <queue>

namespace columnar {

SegmentsByWindow::SegmentsByWindow(const TableSummary& table, const TimeWindows& windows)
    : time_windows_(windows) {
  for (const auto& segment : table.segments) {
    const std::optional<int64_t> window = windows.NumberOf(segment.entry);
    (window ? by_window_[*window] : mixed_).push_back(&segment);
  }
  std::ranges::stable_sort(mixed_, {}, [&](const auto* segment) { return SpanOf(*segment).first; });

  constexpr double kTinyWeight = 0.125;
  for (const auto& [window, segments] : by_window_) {
    double weight = 0;
    for (const auto* segment : segments) weight += WeightOf(segment->entry);
    const size_t before = strays_.size();
    std::ranges::copy_if(segments, std::back_inserter(strays_), [&](const auto* segment) {
      return weight < 1 || WeightOf(segment->entry) < kTinyWeight;
    });
    if (strays_.size() > before) ++windows_with_strays_;
  }
}

ClosedRange SegmentsByWindow::SpanOf(const TableSummary::Segment& segment) const {
  if (const auto window = time_windows_.NumberOf(segment.entry)) return {*window, *window};
  return time_windows_.NumbersOf(segment.entry).value_or(ClosedRange{INT64_MIN, INT64_MAX});
}

bool SegmentsByWindow::IsUnsorted(const TableSummary::Segment& segment) const {
  // A larger one was no pack, but lay in a window before the options were changed.
  return segment.entry.level == 0 || WeightOf(segment.entry) > 2 * kPackWeight ||
         segment.entry.time_column != time_windows_.column();
}

SegmentList SegmentsByWindow::DeepestOverlap(const SegmentList& segments) const {
  std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> open_until;
  size_t most = 0;
  int64_t deepest = 0;
  for (const auto* segment : segments) {
    const ClosedRange span = SpanOf(*segment);
    while (!open_until.empty() && open_until.top() < span.first) open_until.pop();
    open_until.push(span.last);
    if (open_until.size() <= most) continue;
    most = open_until.size();
    deepest = span.first;
  }
  SegmentList overlap;
  std::ranges::copy_if(segments, std::back_inserter(overlap), [&](const auto* segment) {
    return SpanOf(*segment).Overlaps({deepest, deepest});
  });
  return overlap;
}

}  // namespace columnar
