#pragma once

// What an expression can tell the reader of a text column, so that less of it need be decoded.

#include <cstdint>
#include <string_view>

namespace columnar {

// Text that a value must hold to be of interest.
struct Needle {
  std::string_view text;
  // The value's lower or upper case may hold it instead. Any value that is not ASCII might.
  bool in_any_case = false;
};

// Only this part of a value matters, as split_part counts them. The others may come out changed.
struct TextPart {
  char separator = 0;
  uint32_t number = 0;  // from 1; 0 stands for the whole value
};

}  // namespace columnar
