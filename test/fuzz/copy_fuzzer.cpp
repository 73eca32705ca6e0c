// No input may crash a parser of COPY, where it is cut must make no difference, and whatever jsonb
// comes out must be readable.

#include <cstdlib>
#include <string>

#include "parse/row_parser.h"
#include "segment/jsonb.h"

namespace columnar::test {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

FieldSpec FieldFrom(uint8_t byte) {
  FieldSpec field;
  field.type = static_cast<FieldType>(byte % 16);
  if (field.type == FieldType::kFloat32 || field.type == FieldType::kFloat64) {
    field.kind = ValueKind::kFloat64;
  } else if (field.type != FieldType::kOther && field.type != FieldType::kNumeric &&
             field.type < FieldType::kText) {
    field.kind = ValueKind::kInteger;
  }
  field.force_null = (byte & 16) != 0;
  field.force_not_null = (byte & 32) != 0;
  if ((byte & 64) != 0) field.precision = field.scale = 3;
  return field;
}

CopyFormat FormatFrom(const uint8_t* bytes) {
  CopyFormat format;
  format.framing = static_cast<CopyFormat::Framing>(bytes[0] % 4 % 3);
  format.delimiter = '|';
  format.quote = '\'';
  format.escape = (bytes[0] & 4) != 0 ? '\\' : '\'';
  format.has_crlf = (bytes[0] & 8) != 0;
  format.allows_utf8 = (bytes[0] & 16) == 0;
  format.fields.push_back(FieldFrom(bytes[1]));
  if ((bytes[0] & 32) != 0) format.fields.push_back(FieldFrom(bytes[2]));
  return format;
}

void WalkDocument(jsonb::Value value) {
  if (!jsonb::IsObject(value)) return;
  Buffer<jsonb::Member> members;
  Require(jsonb::SplitObject(value.bytes, members));
  for (const jsonb::Member& member : members) WalkDocument(member.value);
}

void DescribeRows(const CopyFormat& format, const ParsedRows& rows, std::string& out) {
  for (uint32_t row = 0; row < rows.rows(); ++row) {
    for (size_t i = 0; i < rows.fields.size(); ++i) {
      const Column& values = rows.fields[i].values;
      Require(values.rows == rows.rows());
      if (values.IsNull(row)) {
        out += "null";
      } else if (IsBytes(values.kind)) {
        out += values.BytesAt(row);
        if (format.fields[i].type == FieldType::kJsonb)
          WalkDocument(jsonb::Root(values.BytesAt(row)));
      } else {
        out += IsFloat(values.kind) ? std::to_string(values.FloatAt(row))
                                    : std::to_string(values.IntegerAt(row));
      }
      out += '|';
    }
  }
}

std::string ParseInPieces(const CopyFormat& format, std::string_view input, size_t piece_bytes) {
  const std::unique_ptr<RowParser> parser = RowParser::For(format);
  std::string description;
  uint32_t lines = 0;
  ParsedRows rows;
  for (const std::string_view piece : parser->Cut(input, piece_bytes)) {
    parser->Parse(piece, piece.data() == input.data(), rows);
    DescribeRows(format, rows, description);
    if (rows.rows() > 0) lines += rows.lines.back();
    if (rows.bytes() < piece.size()) break;
  }
  return description + std::to_string(lines);
}

}  // namespace
}  // namespace columnar::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace columnar;
  constexpr size_t kOptionBytes = 3;
  if (size < kOptionBytes) return 0;
  const CopyFormat format = test::FormatFrom(data);
  // Beginnings that the fuzzer would take long to find.
  constexpr std::string_view kStarts[] = {"", R"({"b":[1.5e2,{}],"a":"\\ud83d\\ude00)",
                                          "2026-03-01T12:00:", "00000000-0000-0000-0000-00000000"};
  const std::string text = std::string(kStarts[data[0] >> 6]) +
                           std::string(data + kOptionBytes, data + size) +
                           (format.has_crlf ? "\r\n" : "\n");
  Buffer<char> input;
  input.append(text.data(), text.size());
  test::Require(test::ParseInPieces(format, ViewOf(input), text.size()) ==
                test::ParseInPieces(format, ViewOf(input), 1));
  return 0;
}
