#pragma once

#include <span>

#include "table/column_type.h"

namespace columnar {

// Sets a value and a flag for each column. Allocates in the current memory context, and may jump.
inline void RowToDatums(std::span<const Column> columns, std::span<const ColumnType> types,
                        uint32_t row, Datum* values, bool* nulls) {
  for (size_t i = 0; i < types.size(); ++i) {
    nulls[i] = columns[i].IsNull(row);
    values[i] = nulls[i] ? 0 : EntryToDatum(columns[i], types[i], columns[i].EntryOf(row));
  }
}

}  // namespace columnar
