#include "encoding/bit_packed.h"

#include <algorithm>
#include <bit>

#include "encoding/patches.h"

namespace columnar {
namespace {

uint64_t LowBits(int width) { return width == 0 ? 0 : ~uint64_t{0} >> (64 - width); }

size_t PackedBytes(size_t count, int width) { return (count * width + 7) / 8; }

// The values after the last whole group follow each other, low bit first.
void PackRemainder(Integers values, int64_t base, int width, char* out) {
  const uint64_t mask = LowBits(width);
  uint64_t word = 0;
  int filled = 0;
  for (const int64_t value : values) {
    const uint64_t bits = Distance(base, value) & mask;
    word |= bits << filled;
    filled += width;
    if (filled >= 64) {
      std::memcpy(out, &word, sizeof word);
      out += sizeof word;
      filled -= 64;
      word = filled == 0 ? 0 : bits >> (width - filled);
    }
  }
  std::memcpy(out, &word, (filled + 7) / 8);
}

template <typename T>
void UnpackRemainder(std::string_view packed, int64_t base, int width, std::span<T> out) {
  uint64_t words[kPackGroupValues + 1];
  words[packed.size() / 8] = 0;
  words[packed.size() / 8 + 1] = 0;
  std::copy(packed.begin(), packed.end(), reinterpret_cast<char*>(words));
  const uint64_t mask = LowBits(width);
  size_t bit = 0;
  if (width <= 56) {  // one load then holds a whole value
    const char* bytes = reinterpret_cast<const char*>(words);
    for (T& value : out) {
      value =
          static_cast<T>(Advance(base, LoadUnaligned<uint64_t>(bytes + bit / 8) >> bit % 8 & mask));
      bit += width;
    }
    return;
  }
  for (T& value : out) {
    const size_t shift = bit % 64;
    const uint64_t bits = words[bit / 64] >> shift | words[bit / 64 + 1] << 1 << (63 - shift);
    value = static_cast<T>(Advance(base, bits & mask));
    bit += width;
  }
}

}  // namespace

void EncodeBitPacked(Integers values, const IntegerSummary& summary, Packing packing,
                     Encoder& out) {
  Patches patches;
  const uint64_t limit = LowBits(packing.width);
  if (summary.min < packing.base || Distance(packing.base, summary.max) > limit) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (Distance(packing.base, values[i]) > limit) patches.Add(i, values[i]);
    }
    if (patches.size() > values.size() / 2) {  // the sample misled
      patches = {};
      packing = {summary.min, static_cast<int>(std::bit_width(Distance(summary.min, summary.max)))};
    }
  }
  const auto [base, width, bits] = packing;
  out.Begin(Encoding::kBitPacked);
  out.Signed(base);
  out.Byte(width);
  if (width > 0) {
    const size_t groups = values.size() / kPackGroupValues;
    const size_t grouped = groups * kPackGroupValues;
    char* packed = out.Extend(PackedBytes(values.size(), width));
    PackGroups(values.data(), groups, base, width, packed);
    PackRemainder(values.subspan(grouped), base, width, packed + PackedBytes(grouped, width));
  }
  patches.Encode(out);
}

template <typename T>
void DecodeBitPacked(ByteReader& in, std::span<T> out) {
  const int64_t base = in.Signed();
  const int width = in.Byte();
  CheckIntact(width <= 64, "A bit width is out of range.");
  if (width == 0) {
    FillIntegers(out, static_cast<T>(base));
  } else {
    const size_t groups = out.size() / kPackGroupValues;
    const size_t grouped = groups * kPackGroupValues;
    UnpackGroups(in.Bytes(PackedBytes(grouped, width)).data(), groups, base, width, out.data());
    UnpackRemainder(in.Bytes(PackedBytes(out.size() - grouped, width)), base, width,
                    out.subspan(grouped));
  }
  Patches::Decode(in, out.size()).ForEach([out](size_t position, int64_t value) {
    out[position] = static_cast<T>(value);
  });
}

template void DecodeBitPacked(ByteReader&, std::span<int64_t>);
template void DecodeBitPacked(ByteReader&, std::span<uint16_t>);
template void DecodeBitPacked(ByteReader&, std::span<uint8_t>);

}  // namespace columnar
