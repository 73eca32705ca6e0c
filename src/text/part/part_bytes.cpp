#include "text/part/part_bytes.h"

#include <array>

#include "base/assertion.h"
#include "base/error.h"

namespace columnar::part {
namespace {

// In place of an order. No codes follow.
constexpr uint8_t kAllZeros = 0xFF;
constexpr uint32_t kMostCodeBits = 56;

uint32_t BestOrderFor(std::span<const uint32_t> values, uint32_t widest) {
  std::array<uint32_t, 33> of_width{};
  for (const uint32_t value : values) ++of_width[std::bit_width(value)];
  // One more order costs a bit for each value that fits it already, and saves one for the wider.
  uint32_t order = 0;
  for (size_t fitting = of_width[0]; order < widest; fitting += of_width[++order]) {
    if (2 * fitting + of_width[order + 1] >= values.size()) break;
  }
  return order;
}

}  // namespace

void ThrowDamaged(const char* what) {
  throw Error(sqlstate::kIndexCorrupted, Format("inverted index is damaged: %s", what))
      .Hint("REINDEX rebuilds it. Until then, set columnar.enable_inverted_index to off.");
}

void PutCodes(Buffer<char>& out, std::span<const uint32_t> values) {
  uint32_t all_bits = 0;
  for (const uint32_t value : values) all_bits |= value;
  COLUMNAR_ASSERT(all_bits <= kMaxCodedValue);
  if (all_bits == 0) return ByteWriter(out).Byte(kAllZeros);
  const uint32_t order = BestOrderFor(values, std::bit_width(all_bits));
  ByteWriter(out).Byte(order);

  char* at = ByteWriter(out).Extend((values.size() + 1) * sizeof(uint64_t));
  uint64_t pending = 0;
  uint32_t pending_bits = 0;
  for (const uint32_t value : values) {
    const uint64_t raised = value + (uint64_t{1} << order);
    const uint32_t width = std::bit_width(raised) - 1;
    pending |= ((raised ^ uint64_t{1} << width) << 1 | 1) << (width - order) << pending_bits;
    pending_bits += 2 * width - order + 1;
    std::memcpy(at, &pending, sizeof pending);
    at += pending_bits / 8;
    pending >>= pending_bits & ~7U;
    pending_bits %= 8;
  }
  out.resize(at - out.data() + (pending_bits > 0));
}

void Input::TakeCodes(std::span<uint32_t> values) {
  const uint32_t order = TakeByte();
  if (order == kAllZeros) return void(std::ranges::fill(values, 0));
  const uint64_t end = rest().size() * 8;
  uint64_t bit = 0;
  for (uint32_t& value : values) {
    const uint64_t bits = LoadWithSlack<uint64_t>(at_ + bit / 8) >> (bit % 8);
    const uint32_t zeros = std::countr_zero(bits);
    const uint32_t width = zeros + order;
    bit += zeros + 1 + width;
    if (zeros + width >= kMostCodeBits || bit > end) ThrowDamaged("a code is out of range");
    const uint64_t top = uint64_t{1} << width;
    value = (top | (bits >> (zeros + 1) & (top - 1))) - (uint64_t{1} << order);
  }
  at_ += (bit + 7) / 8;
}

}  // namespace columnar::part
