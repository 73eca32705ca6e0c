#pragma once

#include <string_view>

namespace columnar {

// Text that a value must hold to be of interest.
struct Needle {
  Needle(std::string_view text, bool in_any_case = false) : text(text), in_any_case(in_any_case) {}

  std::string_view text;
  // The value's lower or upper case may hold it instead. Any value that is not ASCII might.
  bool in_any_case;
};

}  // namespace columnar
