#include "copy/describe_format.h"

namespace columnar {
namespace {

FieldType FieldTypeOf(Oid type) {
  switch (type) {
    case BOOLOID:
      return FieldType::kBool;
    case INT2OID:
      return FieldType::kInt16;
    case INT4OID:
      return FieldType::kInt32;
    case INT8OID:
      return FieldType::kInt64;
    case FLOAT4OID:
      return FieldType::kFloat32;
    case FLOAT8OID:
      return FieldType::kFloat64;
    case NUMERICOID:
      return FieldType::kNumeric;
    case DATEOID:
      return FieldType::kDate;
    case TIMESTAMPOID:
      return FieldType::kTimestamp;
    case TIMESTAMPTZOID:
      return FieldType::kTimestampTz;
    case TEXTOID:
    case VARCHAROID:
      return FieldType::kText;
    case BYTEAOID:
      return FieldType::kBytea;
    case UUIDOID:
      return FieldType::kUuid;
    case JSONOID:
      return FieldType::kJson;
    case JSONBOID:
      return FieldType::kJsonb;
    default:
      return FieldType::kOther;
  }
}

void DescribeModifier(int32 modifier, FieldSpec& field) {
  if (modifier < 0) return;
  if (field.type == FieldType::kText) {
    field.precision = modifier - VARHDRSZ;
  } else if (field.type == FieldType::kNumeric) {
    // A negative scale comes out as a very large one, which the parser leaves alone.
    field.precision = (modifier - VARHDRSZ) >> 16;
    field.scale = (modifier - VARHDRSZ) & 0xFFFF;
  } else {
    field.scale = modifier;
  }
}

}  // namespace

CopyFormat DescribeFormat(const CopyFromStateData& copy, std::span<const ColumnType> types) {
  const CopyFormatOptions& options = copy.opts;
  CopyFormat format;
  if (options.binary) {
    format.framing = CopyFormat::Framing::kBinary;
  } else {
    format.delimiter = options.delim[0];
    format.null_text = options.null_print;
  }
  if (options.csv_mode) {
    format.framing = CopyFormat::Framing::kCsv;
    format.quote = options.quote[0];
    format.escape = options.escape[0];
  }
  // Binary text is always in the client's encoding.
  const int encoding = options.binary ? pg_get_client_encoding() : copy.file_encoding;
  format.allows_utf8 =
      GetDatabaseEncoding() == PG_UTF8 && (encoding == PG_UTF8 || encoding == PG_SQL_ASCII);
  long seconds_east = 0;  // NOLINT(google-runtime-int): as PostgreSQL declares it.
  if (pg_get_timezone_offset(session_timezone, &seconds_east)) {
    format.seconds_east = static_cast<int32_t>(seconds_east);
  }

  for (int i = 0; i < list_length(copy.attnumlist); ++i) {
    const int column = list_nth_int(copy.attnumlist, i) - 1;
    const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(copy.rel), column);
    FieldSpec& field = format.fields.emplace_back();
    field.type = FieldTypeOf(attribute.atttypid);
    field.kind = types[column].kind;
    field.force_not_null = options.force_notnull_flags[column];
    field.force_null = options.force_null_flags[column];
    DescribeModifier(attribute.atttypmod, field);
  }
  return format;
}

}  // namespace columnar
