#pragma once

// Lanes are equally long series of integers. A view's parts follow each other closely, as the last
// value of a counter equals its greatest, so a lane may be stored as what an earlier one leaves.

#include <optional>
#include <vector>

#include "encoding/integers.h"

namespace columnar {

using Lane = Buffer<int64_t>;

// `weights` is the lane that counts rows: a later lane may be near another one times it, as a sum
// is.
void EncodeLanes(std::span<const Lane> lanes, std::optional<size_t> weights, Encoder& out);

class LaneReader {
 public:
  // The bytes must outlive it.
  LaneReader(ByteReader& in, uint32_t rows);

  // Decodes it once.
  Integers Read(size_t lane);

 private:
  struct Entry {
    size_t base;    // from 1; 0 for none
    size_t factor;  // likewise
    std::string_view stream;
    Lane values;
  };

  uint32_t rows_;
  std::vector<Entry> entries_;
};

}  // namespace columnar
