#pragma once

#include <cstdint>

namespace columnar {

// The smallest piece of text that can be searched for, and where it lies.
struct Token {
  // It is one word with the token before it, as the parts of 10.0.0.1 and the letters of エラー
  // are.
  static constexpr uint8_t kJoined = 1;
  // The text has ASCII capitals here.
  static constexpr uint8_t kRecased = 2;
  // The text differs from it in some other way.
  static constexpr uint8_t kAltered = 4;

  uint32_t offset;
  uint32_t size;
  uint8_t flags;

  uint32_t end() const { return offset + size; }
  bool is_joined() const { return (flags & kJoined) != 0; }
};

inline Token TokenBetween(uint64_t begin, uint64_t end, uint8_t flags = 0) {
  return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end - begin), flags};
}

}  // namespace columnar
