#include "parse/binary_parser.h"

#include "parse/big_endian.h"

namespace columnar {
namespace {

constexpr int32_t kNullFieldLength = -1;

}  // namespace

template <typename Visit>
BinaryParser::Row BinaryParser::WalkRow(std::string_view input, size_t& at, Visit&& visit) const {
  size_t next = at + sizeof(int16_t);
  if (next > input.size()) return Row::kCutShort;
  const size_t fields = format().fields.size();
  if (LoadBigEndian<uint16_t>(&input[at]) != fields) return Row::kUnusual;
  for (size_t i = 0; i < fields; ++i) {
    if (next + sizeof(int32_t) > input.size()) return Row::kCutShort;
    const auto length = LoadBigEndian<int32_t>(&input[next]);
    if (length < kNullFieldLength) return Row::kUnusual;
    visit(next);
    next += sizeof(int32_t) + std::max(length, 0);
  }
  if (next > input.size()) return Row::kCutShort;
  at = next;
  return Row::kWhole;
}

size_t BinaryParser::RowEndFrom(std::string_view input, size_t least) const {
  size_t end = 0;
  while (end < least) {
    if (WalkRow(input, end, [](size_t) {}) != Row::kWhole) return input.size();
  }
  return end;
}

void BinaryParser::Split(std::string_view input, bool /*is_first*/, uint32_t max_rows,
                         ParsedRows& out) {
  field_starts_.clear();
  for (size_t end = 0; out.rows() < max_rows;) {
    const Row row = WalkRow(input, end, [&](size_t start) { field_starts_.push_back(start); });
    out.has_unusual_rest = row == Row::kUnusual;
    if (row != Row::kWhole) return;
    out.ends.push_back(end);
    out.lines.push_back(out.rows());
  }
}

uint32_t BinaryParser::ParseField(std::string_view input, uint32_t field, uint32_t rows,
                                  ParsedField& out) {
  const FieldSpec& spec = format().fields[field];
  const size_t fields = format().fields.size();
  for (uint32_t row = 0; row < rows; ++row) {
    const char* start = &input[field_starts_[row * fields + field]];
    const auto length = LoadBigEndian<int32_t>(start);
    if (length == kNullFieldLength) {
      AppendNull(spec, out);
      continue;
    }
    const std::string_view bytes(start + sizeof length, length);
    if (!values_.AppendBinary(spec, bytes, out.values)) Leave(bytes, out);
  }
  return rows;
}

}  // namespace columnar
