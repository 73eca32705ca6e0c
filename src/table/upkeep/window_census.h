#pragma once

#include <functional>
#include <map>

#include "table/table_reader.h"
#include "table/time_window.h"

namespace columnar {

// A window may come more than once.
using WindowCounter = std::function<void(int64_t window, uint32_t rows)>;

// Tells how many rows of a segment, less the deleted ones, lie in which window. It reads the time
// column, unless the segment's entry tells.
void CountRowsByWindow(const TableReader& reader, const SegmentEntry& segment,
                       const TimeWindows& windows, const WindowCounter& count);
// The same for the tail. The table must have a time column.
void CountTailRowsByWindow(const TableReader& reader, const TimeWindows& windows,
                           const WindowCounter& count);

// About the share of a segment's size that each of its windows has. It reads every column.
std::map<int64_t, double> SharesOfWindows(const TableReader& reader, const SegmentEntry& segment,
                                          const TimeWindows& windows);

}  // namespace columnar
