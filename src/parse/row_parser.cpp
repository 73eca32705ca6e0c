#include "parse/row_parser.h"

#include "base/assertion.h"
#include "parse/binary_parser.h"
#include "parse/delimited_parser.h"

namespace columnar {

std::unique_ptr<RowParser> RowParser::For(const CopyFormat& format) {
  COLUMNAR_ASSERT(!format.fields.empty());
  if (format.framing == CopyFormat::Framing::kBinary) return std::make_unique<BinaryParser>(format);
  return std::make_unique<DelimitedParser>(format);
}

std::vector<std::string_view> RowParser::Cut(std::string_view input, size_t bytes) const {
  std::vector<std::string_view> pieces;
  while (!input.empty()) {
    const size_t end = input.size() < bytes + bytes / 2 ? input.size() : RowEndFrom(input, bytes);
    pieces.push_back(input.substr(0, end));
    input.remove_prefix(end);
  }
  return pieces;
}

void RowParser::Parse(std::string_view input, bool is_first, ParsedRows& out, uint32_t max_rows) {
  COLUMNAR_ASSERT(input.size() <= kMaxInputBytes);
  out.ends.clear();
  out.lines.clear();
  out.has_unusual_rest = false;
  Split(input, is_first, max_rows, out);
  out.fields.resize(format_.fields.size());
  for (bool is_even = false; !is_even;) {
    is_even = true;
    for (uint32_t i = 0; i < out.fields.size(); ++i) {
      ParsedField& field = out.fields[i];
      field.values.Reset(format_.fields[i].kind);
      field.left_rows.clear();
      field.left_inputs.Reset(ValueKind::kBytes);
      const uint32_t rows = ParseField(input, i, out.rows(), field);
      if (rows == out.rows()) continue;
      // The fields before this one have gone too far, so there is a second pass.
      out.ends.resize(rows);
      out.lines.resize(rows);
      out.has_unusual_rest = true;
      is_even = false;
    }
  }
}

void RowParser::AppendNull(const FieldSpec& spec, ParsedField& out) {
  if (spec.type == FieldType::kOther) {
    out.left_rows.push_back(out.values.rows);
    out.left_inputs.AppendNull();
  }
  out.values.AppendNull();
}

void RowParser::Leave(std::string_view input, ParsedField& out) {
  out.left_rows.push_back(out.values.rows);
  out.left_inputs.AppendBytes(input);
  out.values.AppendNull();
}

}  // namespace columnar
