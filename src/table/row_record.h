#pragma once

// A row as the tail stores it: the number of values in two bytes, then each value behind a tag. Tag
// 0 is NULL, 255 is followed by a four-byte length, and any other is the length plus one.
// These call PostgreSQL unguarded.

#include <span>
#include <string>
#include <vector>

#include "table/column_type.h"

namespace columnar {

void AppendRecord(TupleTableSlot* row, std::string& out);
void AppendRecord(const std::vector<Column>& columns, std::span<const ColumnType> types,
                  uint32_t row, std::string& out);

// Appends the record to the `wanted` columns, or to all if that is empty.
void DecodeRecord(std::string_view record, TupleDesc descriptor, const std::vector<bool>& wanted,
                  std::vector<Column>& columns);

// Fills in as many of the slot's values as the record has, in the current memory context, and
// returns how many.
int DecodeRecord(std::string_view record, TupleTableSlot* slot);

}  // namespace columnar
