#pragma once

// For each encoding, the kind of data that it is meant for. Tests and benchmarks share these.

#include "unit/random_columns.h"

namespace columnar::test {

struct EncodingSample {
  const char* name;
  const char* encoding;  // as EncodingNames has it
  ValueKind kind;
  double max_bits;  // for each row of a full block
  void (*append)(Random&, Column&);

  Column Make(Random& random, uint32_t rows) const {
    Column column;
    column.kind = kind;
    while (column.rows < rows) append(random, column);
    return column;
  }
};

inline int64_t Below(Random& random, int64_t bound) {
  return static_cast<int64_t>(random() % bound);
}
inline int64_t LastInteger(const Column& column) {
  return column.rows == 0 ? 0 : column.integers.back();
}

inline const EncodingSample kEncodingSamples[] = {
    {"constant", "constant", ValueKind::kInteger, 0.01,
     [](Random&, Column& c) { c.AppendInteger(-7); }},
    {"bit_packed", "bit_packed", ValueKind::kInteger, 12.1,
     [](Random& r, Column& c) { c.AppendInteger(1000000 + Below(r, 4096)); }},
    {"patched", "bit_packed", ValueKind::kInteger, 10,
     [](Random& r, Column& c) { c.AppendInteger(Below(r, r() % 100 == 0 ? INT64_MAX : 200)); }},
    {"delta", "delta", ValueKind::kInteger, 10.1,
     [](Random& r, Column& c) { c.AppendInteger(LastInteger(c) + Below(r, 1000)); }},
    {"run_length", "run_length", ValueKind::kInteger, 1,
     [](Random& r, Column& c) {
       c.AppendInteger(r() % 100 == 0 ? Below(r, INT64_MAX) : LastInteger(c));
     }},
    {"integer_dictionary", "dictionary", ValueKind::kInteger, 4.2,
     [](Random& r, Column& c) { c.AppendInteger(int64_t{1} << (4 * Below(r, 16))); }},
    {"scaled", "scaled", ValueKind::kInteger, 12.1,
     [](Random& r, Column& c) { c.AppendInteger(5 + Below(r, 4096) * 1000000); }},
    {"byte_coded", "byte_coded", ValueKind::kInteger, 3,
     [](Random& r, Column& c) { c.AppendInteger(std::countr_zero(r()) * 97 % 251); }},
    {"decimal", "decimal", ValueKind::kFloat64, 14.1,
     [](Random& r, Column& c) { c.AppendFloat(static_cast<double>(Below(r, 10000)) / 100); }},
    {"decimal_float4", "decimal", ValueKind::kFloat32, 14.1,
     [](Random& r, Column& c) { c.AppendFloat(static_cast<float>(Below(r, 10000)) / 100); }},
    {"float_bits", "float_bits", ValueKind::kFloat64, 56,
     [](Random& r, Column& c) { c.AppendFloat(std::sqrt(static_cast<double>(r()))); }},
    {"string_dictionary", "dictionary", ValueKind::kBytes, 4.3,
     [](Random& r, Column& c) { c.AppendBytes("service-" + RandomText(r, "ab", 4)); }},
    {"hex", "hex", ValueKind::kBytes, 64.1,
     [](Random& r, Column& c) { c.AppendBytes(RandomString(r, 0)); }},
    {"uuid", "hex", ValueKind::kBytes, 128.1,
     [](Random& r, Column& c) { c.AppendBytes(RandomUuid(r)); }},
    {"digits", "digits", ValueKind::kBytes, 24.1,
     [](Random& r, Column& c) {
       c.AppendBytes(Format("%05d", static_cast<int>(Below(r, 1 << 24))));
     }},
    {"pattern", "pattern", ValueKind::kBytes, 100,
     [](Random& r, Column& c) { c.AppendBytes(RandomLogLine(r)); }},
    {"plain", "plain", ValueKind::kBytes, 130,
     [](Random& r, Column& c) { c.AppendBytes(RandomString(r, 4)); }},
};

}  // namespace columnar::test
