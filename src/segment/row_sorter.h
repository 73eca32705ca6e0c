#pragma once

#include <cstdint>
#include <span>

#include "base/column.h"
#include "segment/segment_spec.h"

namespace columnar {

// The row numbers of `batch`, in order of `keys` and then of row id. Reads only the ids and the key
// columns. Takes linear time for fixed-width keys, and about 32 bytes a row while it runs.
Buffer<uint32_t> SortRows(const RowBatch& batch, std::span<const SortKey> keys);

// How many of `rows`, taken from the front, make one block under kBlockRows and kBlockBytes. At
// least one, unless `rows` is empty.
uint32_t RowsInNextBlock(const RowBatch& batch, std::span<const uint32_t> rows);

// Replaces `out` with those rows of `batch`, in that order, as flat columns.
void GatherRows(const RowBatch& batch, std::span<const uint32_t> rows, RowBatch& out);

// Appends those rows of `source` to the flat column `out`.
void AppendRows(const Column& source, std::span<const uint32_t> rows, Column& out);

// Appends all rows of `source` to the flat column `out`.
void AppendColumn(const Column& source, Column& out);

// Negative, zero or positive as one row sorts before, with or after the other, row ids included.
int CompareRows(const RowBatch& left, uint32_t left_row, const RowBatch& right, uint32_t right_row,
                std::span<const SortKey> keys);

}  // namespace columnar
