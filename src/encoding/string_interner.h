#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace columnar {

// Numbers distinct strings in order of first appearance. It keeps views, not copies.
class StringInterner {
 public:
  StringInterner();

  // Equal strings of different scopes get different numbers.
  uint32_t Intern(std::string_view value, uint32_t scope = 0);

  uint32_t size() const { return values_.size(); }
  std::string_view operator[](uint32_t number) const { return values_[number]; }

 private:
  struct Slot {
    uint32_t hash;
    uint32_t number_plus_one;  // 0 in a free slot
  };

  void Grow();

  Buffer<Slot> slots_;
  Buffer<std::string_view> values_;
};

}  // namespace columnar
