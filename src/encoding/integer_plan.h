#pragma once

#include "encoding/bit_packed.h"
#include "encoding/integers.h"
#include "encoding/simd_kernels.h"

namespace columnar {

struct IntegerPlan {
  Encoding encoding = Encoding::kBitPacked;
  Packing packing;       // for kBitPacked, which is also the fallback
  uint64_t divisor = 1;  // for kScaled
};

// Estimates from a sample what each encoding would cost, and picks the cheapest. An encoding that
// is slower to read must save a margin. The values are not all equal.
IntegerPlan PlanIntegers(Integers values, const IntegerSummary& summary, int levels, Codec codec);

}  // namespace columnar
