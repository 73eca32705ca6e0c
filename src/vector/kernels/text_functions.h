#pragma once

// Functions of text, as row functions. A result lasts until the next call.

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "vector/kernels/text_encoding.h"

namespace columnar::text_functions {

using Text = std::string_view;

// PostgreSQL is left to build longer results, or to say that they are too long.
inline constexpr size_t kLongestResult = size_t{1} << 28;

inline int64_t ByteLength(Text text) { return std::ssize(text); }
inline bool StartsWith(Text text, Text prefix) { return text.starts_with(prefix); }
std::optional<Text> SplitPart(Text text, Text separator, int64_t field);

struct Concatenate {
  Buffer<char> result;
  std::optional<Text> operator()(Text left, Text right);
};

struct Replace {
  Buffer<char> result;
  std::optional<Text> operator()(Text text, Text from, Text to);
};

struct Length {
  TextEncoding encoding;
  int64_t operator()(Text text) const { return static_cast<int64_t>(encoding.Count(text)); }
};

struct Position {
  TextEncoding encoding;
  int64_t operator()(Text text, Text needle) const;
};

struct Substring {
  TextEncoding encoding;
  std::optional<Text> operator()(Text text, int64_t start, int64_t length) const;
};

struct SubstringToEnd {
  TextEncoding encoding;
  Text operator()(Text text, int64_t start) const {
    return text.substr(start <= 1 ? 0 : encoding.Forward(text, 0, start - 1));
  }
};

struct Left {
  TextEncoding encoding;
  Text operator()(Text text, int64_t count) const;
};

struct Right {
  TextEncoding encoding;
  std::optional<Text> operator()(Text text, int64_t count) const;
};

std::optional<Text> Trimmed(TextEncoding encoding, Text text, Text characters, bool start,
                            bool end);

template <bool kStart, bool kEnd>
struct Trim {
  TextEncoding encoding;
  std::optional<Text> operator()(Text text, Text characters) const {
    return Trimmed(encoding, text, characters, kStart, kEnd);
  }
};

template <bool kStart, bool kEnd>
std::optional<Text> TrimSpaces(Text text) {
  return Trimmed({}, text, " ", kStart, kEnd);
}

}  // namespace columnar::text_functions
