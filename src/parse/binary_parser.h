#pragma once

#include "parse/row_parser.h"
#include "parse/value_parser.h"

namespace columnar {

// COPY's binary format, after its header. The trailer counts as unusual.
class BinaryParser final : public RowParser {
 public:
  explicit BinaryParser(const CopyFormat& format) : RowParser(format), values_(format) {}

 private:
  enum class Row { kWhole, kCutShort, kUnusual };

  // Moves `at` past a whole row, and calls `visit` with the place of each field's length.
  template <typename Visit>
  Row WalkRow(std::string_view input, size_t& at, Visit&& visit) const;

  size_t RowEndFrom(std::string_view input, size_t least) const override;
  void Split(std::string_view input, bool is_first, uint32_t max_rows, ParsedRows& out) override;
  uint32_t ParseField(std::string_view input, uint32_t field, uint32_t rows,
                      ParsedField& out) override;

  ValueParser values_;
  Buffer<uint32_t> field_starts_;
};

}  // namespace columnar
