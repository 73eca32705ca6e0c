#pragma once

// A set of numbers below some limit, in close to the fewest bits. Its size follows from the count
// and the limit, so sets lie one after another with nothing between them.

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "text/part/checked_stream.h"

namespace columnar::part {

// `count` is from 1 to `limit`.
uint64_t PackedSetBits(uint32_t count, uint32_t limit);

class PackedSetWriter {
 public:
  uint64_t bits() const { return bits_; }
  // `members` ascend strictly.
  void Add(std::span<const uint32_t> members, uint32_t limit);
  std::string_view bytes() const;

 private:
  Buffer<uint64_t> words_;
  uint64_t bits_ = 0;
};

// Replaces `members` with the set that starts at `bit` of the part.
void ReadPackedSet(Window& window, uint64_t bit, uint32_t count, uint32_t limit,
                   Buffer<uint32_t>& members);

}  // namespace columnar::part
