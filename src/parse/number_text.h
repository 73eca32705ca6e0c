#pragma once

#include <optional>

#include "segment/jsonb.h"

namespace columnar {

inline bool IsAsciiDigit(char byte) { return static_cast<unsigned char>(byte - '0') < 10; }

// -1 for any other byte.
inline int HexDigitValue(char byte) {
  if (IsAsciiDigit(byte)) return byte - '0';
  const int letter = (byte | 0x20) - 'a';
  return letter >= 0 && letter < 6 ? letter + 10 : -1;
}

// Reads a number in JSON's syntax and moves `at` past it. Nothing if there is none, or if it does
// not fit a Decimal.
std::optional<jsonb::Decimal> ReadDecimal(const char*& at, const char* end);

}  // namespace columnar
