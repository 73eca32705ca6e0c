#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/column.h"

namespace columnar {

class ByteReader;
class ByteWriter;

// The least or greatest value of a bytes column, or its beginning.
struct BytesBound {
  static constexpr size_t kMaxSize = 32;

  std::array<char, kMaxSize> bytes{};
  uint8_t size = 0;
  // The value is longer than view(). A cut minimum is still a lower bound; a cut maximum bounds
  // only the first kMaxSize bytes of each value.
  bool truncated = false;

  std::string_view view() const { return {bytes.data(), size}; }
};

// What is known of one column of one block without reading it. Bounds are in physical order (see
// SortKey), ignore NULLs, and are values that occur. Only those of the column's kind are set.
struct BlockStatistics {
  uint32_t null_count = 0;
  bool has_bounds = false;    // false for jsonb, and when every row is NULL
  bool has_sum = false;       // integers only, and only when they are too small to overflow it
  bool only_objects = false;  // jsonb only: no document is an array or a scalar
  int64_t min_integer = 0;
  int64_t max_integer = 0;
  int64_t sum = 0;
  double min_float = 0;
  double max_float = 0;
  BytesBound min_bytes;
  BytesBound max_bytes;
};

// Every entry of a dictionary column must be the value of some row that is not NULL.
BlockStatistics ComputeStatistics(const Column& column);

void WriteStatistics(const BlockStatistics& statistics, ValueKind kind, ByteWriter& out);
BlockStatistics ReadStatistics(ByteReader& in, ValueKind kind, uint32_t rows);

}  // namespace columnar
