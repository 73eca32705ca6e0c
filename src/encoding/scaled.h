#pragma once

#include <bit>

#include "encoding/integers.h"

namespace columnar {

// Each value as `base` plus a multiple of `divisor`: for times in whole seconds, or sizes in pages.
// `base` is the least value. Writes nothing and returns false if some value is no such multiple.
inline bool TryEncodeScaled(Integers values, int64_t base, uint64_t divisor, Encoder& out,
                            int levels) {
  // An exact division is a multiplication by the inverse modulo 2^64, which Newton's method finds.
  // What is not a multiple comes out larger than any true quotient.
  const int twos = std::countr_zero(divisor);
  const uint64_t odd = divisor >> twos;
  uint64_t inverse = odd;
  for (int correct_bits = 3; correct_bits < 64; correct_bits *= 2) inverse *= 2 - odd * inverse;
  const uint64_t max_quotient = UINT64_MAX / divisor;

  Buffer<int64_t> quotients(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t quotient = std::rotr(Distance(base, values[i]) * inverse, twos);
    if (quotient > max_quotient) return false;
    quotients[i] = static_cast<int64_t>(quotient);
  }
  out.Begin(Encoding::kScaled);
  out.Signed(base);
  out.Varint(divisor);
  EncodeIntegers(quotients, out, levels);
  return true;
}

template <typename T>
void DecodeScaled(ByteReader& in, std::span<T> out) {
  const int64_t base = in.Signed();
  const uint64_t divisor = in.Varint();
  DecodeIntegers(in, out);
#pragma GCC unroll 4
  for (T& value : out) value = static_cast<T>(Advance(base, value * divisor));
}

}  // namespace columnar
