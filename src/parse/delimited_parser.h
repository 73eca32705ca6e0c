#pragma once

#include <optional>

#include "parse/document_cache.h"
#include "parse/row_parser.h"
#include "parse/value_parser.h"

namespace columnar {

// COPY's text and CSV formats. Unusual are the marker \., an escaped line end, a line end of
// another kind, a wrong number of fields and bytes that are not valid text.
class DelimitedParser final : public RowParser {
 public:
  explicit DelimitedParser(const CopyFormat& format) : RowParser(format), values_(format) {}

 private:
  bool is_csv() const { return format().framing == CopyFormat::Framing::kCsv; }
  size_t SeparatorsInRow() const { return format().fields.size() + (format().has_crlf ? 1 : 0); }

  size_t RowEndFrom(std::string_view input, size_t least) const override;
  void Split(std::string_view input, bool is_first, uint32_t max_rows, ParsedRows& out) override;
  uint32_t ParseField(std::string_view input, uint32_t field, uint32_t rows,
                      ParsedField& out) override;

  // These clear the marks of separators that are data. The first returns where the usual ends.
  size_t UnmarkEscaped(std::string_view input);
  void UnmarkQuoted(std::string_view input);
  bool IsUsualRow(std::string_view input, size_t start, const uint32_t* separators) const;

  // The results last until the next call.
  std::optional<std::string_view> Unescape(std::string_view raw);
  std::string_view Unquote(std::string_view input, size_t begin, size_t end);

  ValueParser values_;
  DocumentCache documents_;
  Buffer<uint64_t> separator_marks_;
  Buffer<uint64_t> special_marks_;  // quotes and escapes
  Buffer<uint64_t> line_end_marks_;
  bool has_quoted_line_ends_ = false;
  Buffer<uint32_t> separators_;  // their places, after one that stands for the start
  Buffer<char> plain_;
};

}  // namespace columnar
