#pragma once

// Copying chosen rows from one column to another. Row is uint16_t or uint32_t.

#include <span>
#include <vector>

#include "base/column.h"
#include "vector/selection.h"

namespace columnar {

// Stands for a row of NULLs in GatherOrNull.
inline constexpr uint32_t kNoRow = UINT32_MAX;

// Adds rows to a flat column.
template <typename Row>
void AppendRows(const Column& source, std::span<const Row> rows, Column& out);

// Makes `out` a column of those rows. A dictionary stays one, unless that would take longer.
template <typename Row>
void GatherRows(const Column& source, std::span<const Row> rows, Column& out);

// Makes `out` a column of `size` rows, in which each r of `places` has the row `rows[r]` of
// `source`. The others are safe to read.
void GatherOrNull(const Column& source, const uint32_t* rows, Rows places, uint32_t size,
                  Column& out);

// Makes `out` a copy of `count` rows of a flat column.
void CopyRange(const Column& source, uint32_t first, uint32_t count, Column& out);

void MakeNulls(ValueKind kind, uint32_t rows, Column& out);
void Flatten(Column& column);

// Leaves a column of each kind, with no rows.
void ResetColumns(std::span<const ValueKind> kinds, std::vector<Column>& columns);
size_t BytesOfColumns(std::span<const Column> columns);

// Makes room for more elements. A large buffer gets large pages, which are far cheaper to fault in.
void AdviseLargePages(void* memory, size_t bytes);
template <typename T>
void ReserveLarge(Buffer<T>& buffer, size_t capacity) {
  if (capacity <= buffer.capacity()) return;
  buffer.reserve(capacity);
  AdviseLargePages(buffer.data(), capacity * sizeof(T));
}

}  // namespace columnar
