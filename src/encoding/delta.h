#pragma once

#include "encoding/integers.h"

namespace columnar {

// The first value, then the difference from each value to the next: for times, counters and ids.
inline void EncodeDelta(Integers values, Encoder& out, int levels) {
  Buffer<int64_t> deltas(values.size() - 1);
  int64_t* delta = deltas.data();
  for (size_t i = 1; i < values.size(); ++i) {
    delta[i - 1] = static_cast<int64_t>(Distance(values[i - 1], values[i]));
  }
  out.Begin(Encoding::kDelta);
  out.Signed(values[0]);
  EncodeIntegers(deltas, out, levels);
}

template <typename T>
void DecodeDelta(ByteReader& in, std::span<T> out) {
  out[0] = static_cast<T>(in.Signed());
  DecodeIntegers(in, out.subspan(1));
  uint64_t sum = 0;
#pragma GCC unroll 8
  for (T& value : out) {
    sum += value;
    value = static_cast<T>(sum);
  }
}

}  // namespace columnar
