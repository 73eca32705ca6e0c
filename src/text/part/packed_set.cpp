#include "text/part/packed_set.h"

#include <algorithm>
#include <functional>

#include "base/assertion.h"
#include "text/part/part_bytes.h"

// One member is stored as it is, and a dense set as a bitmap. Others are in Elias and Fano's code:
// each member's low bits, and then for member i a one at place (its high bits + i).

namespace columnar::part {
namespace {

struct SetLayout {
  uint32_t low_bits = 0;
  uint32_t high_bits = 0;  // in all
  bool is_bitmap = false;
};

SetLayout LayoutOfSet(uint32_t count, uint32_t limit) {
  if (count == 1) return {static_cast<uint32_t>(std::bit_width(limit - 1)), 0};
  // The logarithm of limit / count. Each shape that a search passes over would pay for a division.
  const uint32_t at_most = std::countl_zero(count) - std::countl_zero(limit);
  const uint32_t low_bits = at_most - (limit < count << at_most ? 1 : 0);
  const uint32_t high_bits = count + ((limit - 1) >> low_bits);
  if (count * low_bits + high_bits >= limit) return {0, limit, true};
  return {low_bits, high_bits};
}

}  // namespace

uint64_t PackedSetBits(uint32_t count, uint32_t limit) {
  const SetLayout layout = LayoutOfSet(count, limit);
  return count * layout.low_bits + layout.high_bits;
}

void PackedSetWriter::Add(std::span<const uint32_t> members, uint32_t limit) {
  COLUMNAR_ASSERT(!members.empty() && members.back() < limit &&
                  std::ranges::adjacent_find(members, std::greater_equal()) == members.end());
  const SetLayout layout = LayoutOfSet(members.size(), limit);
  uint64_t low = bits_;
  uint64_t high = low + members.size() * layout.low_bits;
  bits_ = high + layout.high_bits;
  while (words_.size() < bits_ / 64 + 2) words_.push_back(0);
  uint64_t* words = words_.data();
  for (const uint32_t member : members) {
    const uint64_t low_part = member & ((uint64_t{1} << layout.low_bits) - 1);
    words[low / 64] |= low_part << (low % 64);
    words[low / 64 + 1] |= low_part >> 1 >> (63 - low % 64);
    low += layout.low_bits;
    if (layout.high_bits == 0) break;
    const uint64_t place = high + (member >> layout.low_bits);
    words[place / 64] |= uint64_t{1} << (place % 64);
    high += !layout.is_bitmap;
  }
}

std::string_view PackedSetWriter::bytes() const {
  return {reinterpret_cast<const char*>(words_.data()), (bits_ + 7) / 8};
}

void ReadPackedSet(Window& window, uint64_t bit, uint32_t count, uint32_t limit,
                   Buffer<uint32_t>& members) {
  if (count == 0 || count > limit) ThrowDamaged("a set's size is out of range");
  const SetLayout layout = LayoutOfSet(count, limit);
  uint64_t low = bit % 8;
  const uint64_t high = low + count * layout.low_bits;
  const char* bytes = window.Read(bit / 8, (high + layout.high_bits + 7) / 8).data();
  const auto bits_at = [bytes](uint64_t at, uint32_t width) -> uint64_t {
    return LoadWithSlack<uint64_t>(bytes + at / 8) >> (at % 8) & ((uint64_t{1} << width) - 1);
  };
  constexpr uint32_t kBitsInOneLoad = 56;
  members.resize(count);
  uint32_t* out = members.data();
  uint32_t found = 0;
  uint32_t greatest = 0;
  if (count == 1) greatest = out[found++] = limit == 1 ? 0 : bits_at(low, layout.low_bits);
  const uint32_t rank_mask = layout.is_bitmap ? 0 : UINT32_MAX;
  for (uint32_t at = 0; at < layout.high_bits && found < count; at += kBitsInOneLoad) {
    uint64_t ones = bits_at(high + at, std::min(kBitsInOneLoad, layout.high_bits - at));
    for (; ones != 0 && found < count; ones &= ones - 1, low += layout.low_bits, ++found) {
      const uint32_t high_part = at + std::countr_zero(ones) - (found & rank_mask);
      out[found] = high_part << layout.low_bits | bits_at(low, layout.low_bits);
      greatest = std::max(greatest, out[found]);
    }
  }
  if (found != count || greatest >= limit) ThrowDamaged("a set's members are out of range");
}

}  // namespace columnar::part
