#pragma once

#include <cstdint>

namespace columnar {

// Where a token lies in some text.
struct Token {
  uint32_t offset;
  uint32_t size : 31;
  // Whether lower-casing may have changed it.
  uint32_t recased : 1;
};

inline Token TokenBetween(uint64_t begin, uint64_t end, bool recased = false) {
  return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end - begin), recased};
}

}  // namespace columnar
