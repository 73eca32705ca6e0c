#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "parse/copy_format.h"

namespace columnar {

// Turns the input of a COPY into columns. Each thread needs its own.
class RowParser {
 public:
  // Offsets have 32 bits, and values can be several times as long as their input.
  static constexpr size_t kMaxInputBytes = size_t{128} << 20;

  // `format` must outlive the parser.
  static std::unique_ptr<RowParser> For(const CopyFormat& format);
  virtual ~RowParser() = default;

  // Cuts input that starts with a row into pieces of about `bytes` that do too, unless something
  // unusual comes before them.
  std::vector<std::string_view> Cut(std::string_view input, size_t bytes) const;

  // `input` starts with a row, and lies in a Buffer. COPY counts the lines of its very first row in
  // another way.
  void Parse(std::string_view input, bool is_first, ParsedRows& out,
             uint32_t max_rows = UINT32_MAX);

 protected:
  explicit RowParser(const CopyFormat& format) : format_(format) {}
  const CopyFormat& format() const { return format_; }

  static void AppendNull(const FieldSpec& spec, ParsedField& out);
  static void Leave(std::string_view input, ParsedField& out);

 private:
  // The first end of a row at or after `least`, or else the end of the input.
  virtual size_t RowEndFrom(std::string_view input, size_t least) const = 0;
  // Sets all of `out` but its fields.
  virtual void Split(std::string_view input, bool is_first, uint32_t max_rows, ParsedRows& out) = 0;
  // Appends a field of the rows that Split found, and returns how many of `rows` are usual.
  virtual uint32_t ParseField(std::string_view input, uint32_t field, uint32_t rows,
                              ParsedField& out) = 0;

  const CopyFormat& format_;
};

}  // namespace columnar
