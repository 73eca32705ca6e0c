#include "encoding/integer_dictionary.h"

#include <bit>

#include "encoding/simd_kernels.h"

namespace columnar {

bool TryEncodeIntegerDictionary(Integers values, double bits_to_beat, Encoder& out, int levels) {
  constexpr uint16_t kFree = UINT16_MAX;
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const int slot_bits = static_cast<int>(std::bit_width(values.size() | 1));
  Buffer<uint16_t> slots(size_t{1} << slot_bits);
  FillIntegers<uint16_t>(slots, kFree);

  Buffer<int64_t> entries;
  Buffer<int64_t> codes(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    size_t slot = values[i] * kGoldenRatio >> (64 - slot_bits);
    while (slots[slot] != kFree && entries[slots[slot]] != values[i]) {
      slot = (slot + 1) & (slots.size() - 1);
    }
    if (slots[slot] == kFree) {
      if (entries.size() >= values.size() / 4) return false;
      slots[slot] = entries.size();
      entries.push_back(values[i]);
    }
    codes[i] = slots[slot];
  }
  const IntegerSummary range = SummarizeIntegers(entries);
  const size_t bits = values.size() * std::bit_width(entries.size() - 1) +
                      entries.size() * std::bit_width(Distance(range.min, range.max));
  if (static_cast<double>(bits) >= bits_to_beat * static_cast<double>(values.size())) return false;
  out.Begin(Encoding::kDictionary);
  out.Varint(entries.size());
  EncodeIntegers(entries, out, /*levels=*/0);
  EncodeIntegers(codes, out, levels);
  return true;
}

}  // namespace columnar
