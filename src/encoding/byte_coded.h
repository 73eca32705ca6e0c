#pragma once

#include "encoding/compressed_frame.h"
#include "encoding/integers.h"

namespace columnar {

// Each value as one byte above `base`, compressed: for small values of which a few are frequent.
// Writes nothing and returns false unless a value then takes fewer than `bits_to_beat`.
inline bool TryEncodeByteCoded(Integers values, int64_t base, double bits_to_beat, Encoder& out) {
  Buffer<char> bytes(values.size());
  char* next = bytes.data();
  for (const int64_t value : values) *next++ = static_cast<char>(Distance(base, value));
  const size_t start = out.size();
  out.Byte(static_cast<uint8_t>(Encoding::kByteCoded));
  out.Signed(base);
  WriteFrame(ViewOf(bytes), out);
  if (static_cast<double>(out.size() - start) * 8 >=
      bits_to_beat * static_cast<double>(values.size())) {
    out.Truncate(start);
    return false;
  }
  out.Note(Encoding::kByteCoded);
  return true;
}

template <typename T>
void DecodeByteCoded(ByteReader& in, std::span<T> out) {
  const int64_t base = in.Signed();
  Buffer<char> bytes(out.size());
  CompressedFrame(in).Decompress(bytes);
  const char* next = bytes.data();
#pragma GCC unroll 8
  for (T& value : out) value = static_cast<T>(Advance(base, static_cast<uint8_t>(*next++)));
}

}  // namespace columnar
