#pragma once

#include <cstdint>
#include <span>

#include "encoding/encoding.h"

namespace columnar {

using Integers = std::span<const int64_t>;

// How many more encodings a stream may be wrapped in. The innermost streams are just bit-packed.
inline constexpr int kIntegerLevels = 3;

// Writes at most kMaxStreamValues values in the encoding that a sample of them favours. The reader
// must know their number; none take no space.
void EncodeIntegers(Integers values, Encoder& out, int levels = kIntegerLevels);
void EncodeIntegers(std::span<const uint16_t> values, Encoder& out);
void EncodeIntegers(std::span<const uint8_t> values, Encoder& out);

// T is int64_t, uint16_t or uint8_t, and gets the low bits of each value.
template <typename T>
void DecodeIntegers(ByteReader& in, std::span<T> out);

template <typename T>
void DecodeIntegers(ByteReader& in, size_t count, Buffer<T>& out) {
  out.resize(count);
  DecodeIntegers(in, std::span<T>(out));
}

// Decodes values that index something with `limit` elements, and checks that they do.
void DecodeIndexes(ByteReader& in, size_t count, size_t limit, Buffer<uint16_t>& out);
void DecodeIndexes(ByteReader& in, size_t count, size_t limit, Buffer<uint8_t>& out);

// Several times faster than std::fill, which compilers leave scalar at -O2.
template <typename T>
void FillIntegers(std::span<T> out, T value) {
  constexpr size_t kStep = 64 / sizeof(T);
  size_t i = 0;
  for (; i + kStep <= out.size(); i += kStep) {
#pragma GCC unroll 64
    for (size_t j = 0; j < kStep; ++j) out[i + j] = value;
  }
  for (; i < out.size(); ++i) out[i] = value;
}

// Differences wrap around, so that every pair of values has one.
inline uint64_t Distance(int64_t from, int64_t to) {
  return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
}
inline int64_t Advance(int64_t from, uint64_t distance) {
  return static_cast<int64_t>(static_cast<uint64_t>(from) + distance);
}

}  // namespace columnar
