#pragma once

#include <cstdint>

#include "base/buffer.h"

namespace columnar {

// Sorts `keys`, and moves `payloads` with them. Stable, and linear in their number.
void RadixSort(Buffer<uint64_t>& keys, Buffer<uint32_t>& payloads);

}  // namespace columnar
