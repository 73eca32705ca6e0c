#include "table/column_type.h"

#include "pg/guard.h"

namespace columnar {

ColumnType ColumnType::Of(Oid type, int16_t length, bool by_value) {
  const Oid base = type >= FirstGenbkiObjectId ? getBaseType(type) : type;
  if (base == FLOAT4OID) return {ValueKind::kFloat32, length};
  if (base == FLOAT8OID) return {ValueKind::kFloat64, length};
  if (base == JSONBOID) return {ValueKind::kJsonb, length};
  return {by_value ? ValueKind::kInteger : ValueKind::kBytes, length};
}

void AppendDatum(Column& column, ColumnType type, Datum value) {
  switch (type.kind) {
    case ValueKind::kInteger: {
      const int unused_bits = 64 - 8 * type.length;
      return column.AppendInteger(static_cast<int64_t>(value << unused_bits) >> unused_bits);
    }
    case ValueKind::kFloat32:
      return column.AppendFloat(DatumGetFloat4(value));
    case ValueKind::kFloat64:
      return column.AppendFloat(DatumGetFloat8(value));
    default:
      return WithBytesOf(value, type.length,
                         [&](std::string_view bytes) { column.AppendBytes(bytes); });
  }
}

Datum BytesToDatum(std::string_view bytes, ColumnType type) {
  if (type.length > 0 && bytes.size() != static_cast<size_t>(type.length)) {
    ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
            errmsg("a stored value of a columnar table has the wrong length"));
  }
  const size_t header = type.length == -1 ? VARHDRSZ : 0;
  const size_t terminator = type.length == -2 ? 1 : 0;
  char* value = static_cast<char*>(palloc(header + bytes.size() + terminator));
  if (header != 0) SET_VARSIZE(value, header + bytes.size());
  std::copy(bytes.begin(), bytes.end(), value + header);
  if (terminator != 0) value[bytes.size()] = '\0';
  return PointerGetDatum(value);
}

void AppendMissingValue(Column& column, TupleDesc descriptor, int index) {
  const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor, index);
  bool is_null = true;
  const Datum value = attribute.attisdropped ? 0 : getmissingattr(descriptor, index + 1, &is_null);
  if (is_null) return column.AppendNull();
  AppendDatum(column, {column.kind, attribute.attlen}, value);
}

std::vector<ColumnType> ColumnTypesOf(TupleDesc descriptor) {
  std::vector<ColumnType> types(descriptor->natts);
  pg::Call([&] {
    for (int i = 0; i < descriptor->natts; ++i) {
      types[i] = ColumnType::Of(*TupleDescAttr(descriptor, i));
    }
  });
  return types;
}

}  // namespace columnar
