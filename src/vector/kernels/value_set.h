#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/column.h"

namespace columnar {

// Numbers distinct byte strings from 0, and keeps copies of them.
class ValueSet {
 public:
  ValueSet() { Clear(); }

  uint32_t size() const { return values_.rows; }
  size_t bytes() const { return values_.bytes.size(); }
  std::string_view operator[](uint32_t number) const { return values_.BytesOfEntry(number); }

  std::optional<uint32_t> Find(std::string_view value) const;
  uint32_t FindOrAdd(std::string_view value);
  void Clear();

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t number = UINT32_MAX;

    bool is_free() const { return number == UINT32_MAX; }
  };

  // The slot that holds the value, or the free one where it belongs.
  size_t SlotOf(std::string_view value, uint32_t hash) const;
  void Grow();

  Buffer<Slot> slots_;
  Column values_;
};

}  // namespace columnar
