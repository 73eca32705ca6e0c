#pragma once

// Between PostgreSQL's Datums and a Column's values. These call PostgreSQL unguarded: use them
// inside pg::Call, a batch at a time.

#include <vector>

#include "base/column.h"
#include "pg/postgres.h"

namespace columnar {

struct ColumnType {
  ValueKind kind = ValueKind::kInteger;
  int16_t length = 0;  // as pg_type.typlen

  static ColumnType Of(Oid type, int16_t length, bool by_value);
  static ColumnType Of(const FormData_pg_attribute& attribute) {
    return Of(attribute.atttypid, attribute.attlen, attribute.attbyval);
  }
};

// Calls `use` with the contents of a pass-by-reference value whose type has this pg_type.typlen.
template <typename Use>
void WithBytesOf(Datum value, int16_t length, Use&& use) {
  char* pointer = DatumGetPointer(value);
  if (length > 0) return use(std::string_view(pointer, length));
  if (length == -2) return use(std::string_view(pointer));
  auto* stored = reinterpret_cast<varlena*>(pointer);
  const bool is_toasted = VARATT_IS_COMPRESSED(stored) || VARATT_IS_EXTERNAL(stored);
  varlena* plain = is_toasted ? detoast_attr(stored) : stored;
  use(std::string_view(VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain)));
  if (is_toasted) pfree(plain);
}

// Appends a value that is not NULL, detoasting it.
void AppendDatum(Column& column, ColumnType type, Datum value);

// A pass-by-reference value, allocated in the current memory context.
Datum BytesToDatum(std::string_view bytes, ColumnType type);

inline Datum EntryToDatum(const Column& column, ColumnType type, uint32_t entry) {
  switch (type.kind) {
    case ValueKind::kInteger:
      return static_cast<Datum>(column.integers[entry]);
    case ValueKind::kFloat32:
      return Float4GetDatum(static_cast<float>(column.floats[entry]));
    case ValueKind::kFloat64:
      return Float8GetDatum(column.floats[entry]);
    default:
      return BytesToDatum(column.BytesOfEntry(entry), type);
  }
}

// Appends the value that a column has in rows from before it was added.
void AppendMissingValue(Column& column, TupleDesc descriptor, int index);

// The type of each attribute. Guards itself.
std::vector<ColumnType> ColumnTypesOf(TupleDesc descriptor);

}  // namespace columnar
