#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/column.h"

namespace columnar {

enum class FieldType : uint8_t {
  kOther,  // every value is left to PostgreSQL, NULLs too
  kBool,
  kInt16,
  kInt32,
  kInt64,
  kFloat32,
  kFloat64,
  kNumeric,
  kDate,
  kTimestamp,
  kTimestampTz,
  kText,
  kBytea,
  kUuid,
  kJson,
  kJsonb,
};

struct FieldSpec {
  FieldType type = FieldType::kOther;
  ValueKind kind = ValueKind::kBytes;
  // The most characters of a text, or digits of a numeric; the decimals of a numeric or a time.
  std::optional<int32_t> precision;
  std::optional<int32_t> scale;
  bool force_not_null = false;
  bool force_null = false;
};

// How the input of a COPY is written.
struct CopyFormat {
  enum class Framing : uint8_t { kText, kCsv, kBinary };

  Framing framing = Framing::kText;
  char delimiter = '\t';
  char quote = '"';
  char escape = '"';
  std::string null_text = "\\N";
  bool has_crlf = false;
  bool allows_utf8 = false;  // or else only ASCII is usual
  // Of the session's time zone, if that has always been the same.
  std::optional<int32_t> seconds_east;
  std::vector<FieldSpec> fields;  // at least one
};

// One field of some rows.
struct ParsedField {
  Column values;
  // The rows that are NULL in `values` because their value is left to PostgreSQL, and the input of
  // each without quotes or escapes.
  Buffer<uint32_t> left_rows;
  Column left_inputs;
};

// The rows at the front of some input. No parser raises an error for bad input: it stops before the
// row, or leaves the value, so that PostgreSQL can judge it.
struct ParsedRows {
  std::vector<ParsedField> fields;
  Buffer<uint32_t> ends;   // of each row in the input
  Buffer<uint32_t> lines;  // as COPY counts them, up to and with each row
  // Whether more input would not help with what follows.
  bool has_unusual_rest = false;

  uint32_t rows() const { return ends.size(); }
  size_t bytes() const { return ends.empty() ? 0 : ends.back(); }
};

}  // namespace columnar
