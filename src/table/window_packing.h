#pragma once

// Which windows share a segment. A segment for each window lets retention drop it unread, but costs
// every scan as much as thousands of rows. So only a window that is worth it gets its own, and the
// sparse ones are packed together in the order of time.

#include <map>

#include "table/time_window.h"

namespace columnar {

// 1 for the least rows that are worth a segment.
inline double WeightOf(double rows, double raw_bytes) {
  return std::max(rows / 32768, raw_bytes / (8 << 20));
}
inline double WeightOf(const SegmentEntry& segment) {
  return WeightOf(segment.rows, static_cast<double>(segment.raw_bytes));
}

// A pack ends once it weighs this much. Retention rewrites one to take a window out of it.
inline constexpr double kPackWeight = 4;
// So many small segments cost a table nothing that matters, if they do not add up.
inline constexpr size_t kFewWindows = 32;

enum class SparseWindows {
  kPack,
  kKeepFew,     // they stay apart if there are only kFewWindows
  kKeepIfFull,  // and if there are only two, or they have thousands of rows on average
};

class WindowPacking {
 public:
  // No pack has windows on both sides of the start of the window `border`.
  explicit WindowPacking(std::optional<int64_t> border = std::nullopt) : border_(border) {}

  void Add(int64_t window, double weight);
  void Add(const TimeWindows& windows, const RowBatch& batch);
  // After the last Add.
  void Pack(SparseWindows sparse);

  // Packs are numbered from 0, and a window that is worth a segment is one too.
  size_t packs() const { return packs_; }
  // The window must have been added.
  size_t PackOf(int64_t window) const;

 private:
  struct Cell {
    double weight = 0;
    size_t pack = 0;
  };

  int64_t CellOf(int64_t window) const;
  void Coarsen();

  std::optional<int64_t> border_;
  // A cell is 2^shift_ windows. That is one, unless there are too many to count each.
  int shift_ = 0;
  std::map<int64_t, Cell> cells_;
  size_t packs_ = 0;
};

// Calls `visit(window, first_row, end_row)` for each stretch of a time column's rows that lie in
// one window.
template <typename Visit>
void ForEachWindowStretch(const TimeWindows& windows, const Column& times, Visit&& visit) {
  const auto time_at = [&](uint32_t row) {
    return times.IsNull(row) ? std::nullopt : windows.TimeOf(times.IntegerAt(row));
  };
  for (uint32_t row = 0; row < times.rows;) {
    const uint32_t first = row++;
    const int64_t window = windows.NumberOf(time_at(first));
    const TimeWindow bounds = windows.Bounds(window);
    for (; row < times.rows; ++row) {
      const std::optional<int64_t> time = time_at(row);
      if (time ? *time < bounds.begin || *time >= bounds.end : window != TimeWindows::kTimeless) {
        break;
      }
    }
    visit(window, first, row);
  }
}

}  // namespace columnar
