#pragma once

#include <cstdint>
#include <string_view>

namespace columnar {

// XXH3, which is the same on every build and so may be stored.
uint64_t StableHash(std::string_view bytes, uint64_t seed = 0);

inline uint32_t Checksum(std::string_view bytes, uint64_t seed = 0) {
  return static_cast<uint32_t>(StableHash(bytes, seed));
}

}  // namespace columnar
