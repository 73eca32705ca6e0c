#pragma once

// Finding one's way in text. The text must lie in a Buffer, and places are counted in bytes.

#include <cstddef>
#include <string_view>

#include "vector/simd.h"

namespace columnar {

inline constexpr size_t kNowhere = std::string_view::npos;

// The first place at or after `from` that holds `needle`, which is not empty. However long the two
// are, it takes linear time and can be cancelled.
size_t FindText(std::string_view text, size_t from, std::string_view needle);

// UTF-8, or an encoding with one byte for each character. In both, text that matches byte by byte
// also matches character by character.
struct TextEncoding {
  bool is_utf8 = true;

  bool IsFollower(char byte) const { return is_utf8 && (byte & 0xC0) == 0x80; }

  size_t Count(std::string_view text) const {
    return is_utf8 ? simd::CountUtf8Characters(text) : text.size();
  }

  // The place after the character at `at`, and that of the character before `at`.
  size_t Next(std::string_view text, size_t at) const {
    do {
      ++at;
    } while (at < text.size() && IsFollower(text[at]));
    return at;
  }
  size_t Previous(std::string_view text, size_t at) const {
    do {
      --at;
    } while (at > 0 && IsFollower(text[at]));
    return at;
  }

  // So many characters on, or back, but not beyond the text.
  size_t Forward(std::string_view text, size_t at, size_t characters) const;
  size_t Back(std::string_view text, size_t at, size_t characters) const;
};

}  // namespace columnar
