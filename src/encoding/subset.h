#pragma once

#include "encoding/encoding.h"
#include "encoding/simd_kernels.h"

namespace columnar {

// The rows that have one tag, and whose values therefore make a shorter stream of their own.
class Subset {
 public:
  Subset(std::span<const uint8_t> tags, uint8_t tag, Wanted wanted_rows)
      : count_(CountEqual(tags, tag)), all_(wanted_rows.all()) {
    // Counting between the wanted rows is vectorized, and pays when they are far apart.
    constexpr size_t kLongGap = 64;
    size_t row = 0;
    size_t rank = 0;
    for (const uint16_t wanted : wanted_rows.positions()) {
      if (tags[wanted] != tag) continue;
      if (wanted - row >= kLongGap) {
        rank += CountEqual(tags.subspan(row, wanted - row), tag);
        row = wanted;
      }
      for (; row < wanted; ++row) rank += tags[row] == tag ? 1 : 0;
      positions_.push_back(rank);
    }
  }

  uint32_t count() const { return count_; }
  // Where the wanted rows are in the shorter stream.
  Wanted wanted() const { return all_ ? Wanted::All() : Wanted(positions_); }

 private:
  uint32_t count_;
  bool all_;
  Buffer<uint16_t> positions_;
};

}  // namespace columnar
