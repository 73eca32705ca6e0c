#include "base/column.h"

namespace columnar {

void Column::Reset(ValueKind new_kind) {
  kind = new_kind;
  rows = 0;
  nulls.clear();
  codes.clear();
  integers.clear();
  floats.clear();
  offsets.clear();
  bytes.clear();
}

size_t Column::MemoryBytes() const {
  return nulls.size() + codes.size() * sizeof(uint16_t) + integers.size() * sizeof(int64_t) +
         floats.size() * sizeof(double) + offsets.size() * sizeof(uint32_t) + bytes.size();
}

void Column::AppendNull() {
  if (IsBytes(kind)) {
    AppendBytes({});
  } else if (IsFloat(kind)) {
    AppendFloat(0);
  } else {
    AppendInteger(0);
  }
  if (nulls.empty()) nulls.assign(rows, 0);
  nulls.back() = 1;
}

void Column::AppendFrom(const Column& source, uint32_t row) {
  if (source.IsNull(row)) {
    AppendNull();
  } else if (IsBytes(kind)) {
    AppendBytes(source.BytesAt(row));
  } else if (IsFloat(kind)) {
    AppendFloat(source.FloatAt(row));
  } else {
    AppendInteger(source.IntegerAt(row));
  }
}

size_t RowBatch::MemoryBytes() const {
  size_t total = ids.size() * sizeof(RowId);
  for (const Column& column : columns) total += column.MemoryBytes();
  return total;
}

}  // namespace columnar
