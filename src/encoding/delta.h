#pragma once

#include <type_traits>

#include "encoding/integers.h"
#include "encoding/simd_kernels.h"

namespace columnar {

// A start, then the step to each value from the one before: for times, counters and ids. There are
// at least two values.
inline void EncodeDelta(Integers values, Encoder& out, int levels) {
  COLUMNAR_ASSERT(values.size() >= 2);
  Buffer<int64_t> deltas(values.size());
  int64_t* delta = deltas.data();
  for (size_t i = 1; i < values.size(); ++i) {
    delta[i] = static_cast<int64_t>(Distance(values[i - 1], values[i]));
  }
  delta[0] = delta[1];  // any step would do, and this one is no outlier
  out.Begin(Encoding::kDelta);
  out.Signed(static_cast<int64_t>(Distance(delta[0], values[0])));
  EncodeIntegers(deltas, out, levels);
}

template <typename T>
void DecodeDelta(ByteReader& in, std::span<T> out) {
  const int64_t start = in.Signed();
  DecodeIntegers(in, out);
  if constexpr (std::is_same_v<T, int64_t>) {
    AccumulateIntegers(out, start);
  } else {
    uint64_t sum = start;
#pragma GCC unroll 8
    for (T& value : out) value = static_cast<T>(sum += value);
  }
}

}  // namespace columnar
