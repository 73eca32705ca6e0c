#pragma once

#include <cstddef>

namespace columnar::ingest {

// A request's body, as sent and once unpacked, and a line of a file.
inline constexpr size_t kMostInputBytes = size_t{64} << 20;
// Each row repeats its resource, so a small body can stand for any amount of rows.
inline constexpr size_t kMostDecodedBytes = size_t{320} << 20;
// Of maps and lists in one value.
inline constexpr int kDeepestNesting = 100;

}  // namespace columnar::ingest
