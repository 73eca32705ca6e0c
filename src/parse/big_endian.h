#pragma once

#include <cstddef>
#include <cstdint>

namespace columnar {

template <typename Integer>
Integer LoadBigEndian(const char* bytes) {
  uint64_t value = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < sizeof(Integer); ++i) value = value << 8 | static_cast<uint8_t>(bytes[i]);
  return static_cast<Integer>(value);
}

}  // namespace columnar
