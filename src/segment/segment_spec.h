#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/column.h"
#include "encoding/codec.h"

namespace columnar {

// Enough rows to spread a block's fixed costs, and few enough for a column to stay in the L2 cache.
inline constexpr uint32_t kBlockRows = 8192;

// A block ends with the row that takes its values to this size, so wide rows make short blocks.
inline constexpr size_t kBlockBytes = size_t{8} << 20;

inline constexpr uint32_t kMaxSegmentRows = uint32_t{1} << 31;

// Rows are ordered physically: integers as signed, floats with NaN greatest and -0 equal to 0, and
// bytes as by memcmp. Rows whose keys are all equal are ordered by row id.
struct SortKey {
  uint32_t column = 0;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortKey&) const = default;
};

struct SegmentSpec {
  std::vector<ValueKind> kinds;  // one for each column
  Compression compression;
  std::vector<uint32_t> bloom_columns;
  uint32_t max_subcolumns = 2048;  // jsonb key paths stored apart, for each column of a block
  std::vector<SortKey> sort_keys;  // only recorded: the caller supplies rows in this order
};

}  // namespace columnar
