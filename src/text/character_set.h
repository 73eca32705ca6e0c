#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace columnar {

// Which bytes some text holds, roughly: a bit for each ASCII letter in either case, one for each
// digit, one for all other ASCII, and one for every byte beyond. The bits are stored.
using CharacterSet = uint64_t;

inline constexpr CharacterSet kHexCharacters = CharacterSet{0x3FF} << 26 | 0x3F;
inline constexpr CharacterSet kOtherAsciiCharacters = CharacterSet{1} << 36;
inline constexpr CharacterSet kNonAsciiCharacters = CharacterSet{1} << 37;

inline CharacterSet CharactersOf(std::string_view text) {
  static constexpr std::array<CharacterSet, 256> kBitOfByte = [] {
    std::array<CharacterSet, 256> bits{};
    for (int c = 0; c < 256; ++c) bits[c] = c < 0x80 ? kOtherAsciiCharacters : kNonAsciiCharacters;
    for (int i = 0; i < 26; ++i) bits['a' + i] = bits['A' + i] = CharacterSet{1} << i;
    for (int i = 0; i < 10; ++i) bits['0' + i] = CharacterSet{1} << (26 + i);
    return bits;
  }();
  CharacterSet set = 0;
  for (const char c : text) set |= kBitOfByte[static_cast<uint8_t>(c)];
  return set;
}

inline bool HasAllCharacters(CharacterSet set, CharacterSet wanted) { return (wanted & ~set) == 0; }

}  // namespace columnar
