#pragma once

#include <functional>
#include <map>

#include "table/table_reader.h"
#include "table/time_window.h"

namespace columnar {

// Tells how many rows of a segment, less the deleted ones, lie in which window. A window may come
// more than once. It reads the time column, unless the segment's entry tells.
void CountRowsByWindow(const TableReader& reader, const SegmentEntry& segment,
                       const TimeWindows& windows,
                       const std::function<void(int64_t window, uint32_t rows)>& count);

// The share of a segment's size that each of its windows has, by the lengths of their rows.
std::map<int64_t, double> SharesOfWindows(const TableReader& reader, const SegmentEntry& segment,
                                          const TimeWindows& windows);

}  // namespace columnar
