#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace columnar {

// Row numbers must fit 16 bits, with room for "one past the end".
inline constexpr uint32_t kMaxBatchRows = 32768;

// Some rows of a batch, ascending.
using Selection = Buffer<uint16_t>;
using Rows = std::span<const uint16_t>;

void SelectAll(uint32_t count, Selection& rows);
void Assign(Rows source, Selection& rows);

// Selects those of `count` rows whose bit is `set`. Row 0 has bit `first_bit` of `words`.
void SelectBits(const uint64_t* words, uint32_t first_bit, uint32_t count, bool set,
                Selection& rows);

// `removed` must be a subset of `rows`.
void RemoveRows(Rows removed, Selection& rows);

// Keeps the rows that are also in `others`.
void KeepCommonRows(Rows others, Selection& rows);

inline bool IsContiguous(Rows rows) {
  return !rows.empty() && size_t{rows.back()} - rows.front() + 1 == rows.size();
}

// Keeps the rows for which `keep(row)` holds, without a branch that depends on the data.
template <typename Keep>
void KeepRows(Selection& rows, Keep&& keep) {
  uint16_t* out = rows.data();
  for (const uint16_t row : rows) {
    *out = row;
    out += keep(row) ? 1 : 0;
  }
  rows.resize(out - rows.data());
}

}  // namespace columnar
