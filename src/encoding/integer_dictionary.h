#pragma once

#include "encoding/integers.h"

namespace columnar {

// The distinct values, then a code for each value: for few values that lie far apart. Writes
// nothing and returns false unless a value then takes fewer than `bits_to_beat`.
bool TryEncodeIntegerDictionary(Integers values, double bits_to_beat, Encoder& out, int levels);

template <typename T>
void DecodeIntegerDictionary(ByteReader& in, std::span<T> out) {
  Buffer<T> entries;
  Buffer<uint16_t> codes;
  DecodeIntegers(in, in.VarintUpTo(out.size()), entries);
  DecodeIndexes(in, out.size(), entries.size(), codes);
  const T* entry = entries.data();
  const uint16_t* code = codes.data();
#pragma GCC unroll 8
  for (T& value : out) value = entry[*code++];
}

}  // namespace columnar
