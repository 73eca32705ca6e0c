#pragma once

#include <cstdint>
#include <span>

#include "base/column.h"
#include "vector/selection.h"

namespace columnar {

using KeyColumns = std::span<const Column* const>;

// Folds dictionary codes and integers of a small range into one small number for each row. Rows
// with the same number have the same keys.
class KeyCombiner {
 public:
  // Returns how many numbers there can be, or 0 if too many. There is at least one row.
  uint32_t Combine(KeyColumns keys, Rows rows);

  // A number for each place in `rows`, if there can be more than one.
  const uint16_t* combined() const { return combined_.data(); }

 private:
  uint32_t CombineKey(const Column& key, Rows rows, uint32_t combinations);

  Buffer<uint16_t> combined_;
};

}  // namespace columnar
