#pragma once

// How tokens become the terms of an index. Builders and searches must agree on all of this.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/poison.h"

namespace columnar::part {

// Follows a token that is joined to the one before.
inline constexpr char kJoinMark = '\x01';
// Stands in a shape where its rows have a variable.
inline constexpr std::string_view kSlotTerm = "\x02";
// Keeps a phrase within one reading.
inline constexpr std::string_view kReadingTerm = "\x03";
// Ends a variable that is cut short, so that it is what a search for the whole one lands on.
inline constexpr char kCutMark = '\xFF';

inline constexpr size_t kMaxVariableBytes = 250;

// The first eight bytes, padded with zeros. Eight must be readable.
inline uint64_t HeadOf(std::string_view text) {
  const size_t bits = std::min<size_t>(text.size(), 8) * 8;
  return bits == 0 ? 0 : LoadWithSlack<uint64_t>(text.data()) & ~uint64_t{0} >> (64 - bits);
}

// Numbers and ids, which differ among the lines of one message. Any other token is in its shape.
inline bool MayBeVariable(uint64_t head, size_t size) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  constexpr uint64_t kTops = kOnes * 0x80;
  const auto between = [head](uint8_t first, uint8_t last) {
    const uint64_t low = head & ~kTops;
    return (low + kOnes * (0x80 - first)) & ~(low + kOnes * (0x7F - last)) & ~head & kTops;
  };
  const uint64_t present = size >= 8 ? kTops : kTops >> (64 - 8 * size);
  const bool is_hex_word = (size >= 4) & (between('a', 'f') == present);
  return ((between('0', '9') != 0) | is_hex_word) & (size <= kMaxVariableBytes);
}

// A part of an address says little alone. So where such a variable is joined to the token before,
// the last two bytes of that one follow its kJoinMark.
inline constexpr size_t kMaxQualifiedBytes = 3;
inline constexpr size_t kQualifierBytes = 2;

inline void WriteQualifier(std::string_view previous, char* out) {
  out[0] = previous.size() > 1 ? previous[previous.size() - 2] : '0';
  out[1] = previous.back();
}

inline std::string_view TokenOfTerm(std::string_view term) {
  return term.substr(0, term.find(kJoinMark));
}

}  // namespace columnar::part
