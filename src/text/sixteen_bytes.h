#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace columnar {

// Log lines are too short to gain from wider vectors than every CPU has.
using SixteenBytes = uint8_t __attribute__((vector_size(16)));

inline SixteenBytes LoadSixteen(const char* at) {
  SixteenBytes bytes;
  std::memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

// Whether `test` sets a top bit at any of `places`, which are at least sixteen.
template <typename Test>
bool AnyTopBit(size_t places, Test test) {
  SixteenBytes bits = test(places - sizeof bits);
  for (size_t at = 0; at + sizeof bits < places; at += sizeof bits) bits |= test(at);
  const auto words = std::bit_cast<std::array<uint64_t, 2>>(bits);
  return ((words[0] | words[1]) & 0x8080808080808080) != 0;
}

}  // namespace columnar
