#pragma once

#include <algorithm>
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
void SelectAllBut(Rows missing, uint32_t count, Selection& rows);
void Assign(Rows source, Selection& rows);

// Selects those of `count` rows whose bit is set. Row 0 has bit `first_bit` of `words`.
void SelectBits(const uint64_t* words, uint32_t first_bit, uint32_t count, Selection& rows);

// `removed` must be a subset of `rows`.
void RemoveRows(Rows removed, Selection& rows);

// Keeps the rows that are also in `others`.
void KeepCommonRows(Rows others, Selection& rows);

inline bool IsContiguous(Rows rows) {
  return !rows.empty() && size_t{rows.back()} - rows.front() + 1 == rows.size();
}

// From the first row to the last; there is at least one.
inline uint32_t SpanOf(Rows rows) { return rows.back() - rows.front() + 1; }

// Whether so few rows are missing that it pays to run a SIMD kernel over the whole span.
inline bool IsDense(Rows rows) {
  return !rows.empty() && rows.size() * 8 >= SpanOf(rows) * size_t{7};
}

// The first place in `rows` whose row is not below `row`.
inline size_t PlaceOf(Rows rows, uint32_t row) {
  if (row <= rows.front()) return 0;
  const size_t last = std::min<size_t>(row - rows.front(), rows.size());
  const size_t first = last - std::min<size_t>(last, SpanOf(rows) - rows.size());
  return std::lower_bound(rows.begin() + first, rows.begin() + last, row) - rows.begin();
}

// The rows that are missing from the span of `rows`.
void FindMissingRows(Rows rows, Selection& missing);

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
