#pragma once

// Which states share a pack. Time is cut into *windows*, so that a reader of some hours skips the
// rest. Inside a window the states are ordered by their keys and then by time, because a series
// changes little from one bucket to the next, and that order is cut into packs.

#include <span>
#include <vector>

#include "base/column.h"

namespace columnar {

// A window with this many states and times gains nothing from more.
inline constexpr int64_t kWindowStates = 8192;
inline constexpr int64_t kWindowTimes = 128;

struct StatesToArrange {
  std::span<const int64_t> times;
  std::span<const Column> columns;  // flat
  std::span<const size_t> keys;     // columns, but for the time
  std::span<const size_t> shared;   // integer columns in which all the states of a pack must agree
};

// The rows of each pack, in their order.
std::vector<Buffer<uint32_t>> ArrangeStates(const StatesToArrange& states);

}  // namespace columnar
