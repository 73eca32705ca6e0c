#pragma once

#include "encoding/integers.h"
#include "encoding/simd_kernels.h"

namespace columnar {

// Frame of reference: each value is `base` plus `width` bits. Those that do not fit are patched.
struct Packing {
  int64_t base = 0;
  int width = 0;
  double bits = 0;  // the expected cost of a value, patches included
};

void EncodeBitPacked(Integers values, const IntegerSummary& summary, Packing packing, Encoder& out);

template <typename T>
void DecodeBitPacked(ByteReader& in, std::span<T> out);

}  // namespace columnar
