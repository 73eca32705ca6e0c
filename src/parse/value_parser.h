#pragma once

#include <string_view>

#include "parse/copy_format.h"
#include "parse/json_text.h"

namespace columnar {

// Appends the value that PostgreSQL's input or receive function would give, or returns false and
// appends nothing. Inputs lie in Buffers.
class ValueParser {
 public:
  // `format` must outlive this.
  explicit ValueParser(const CopyFormat& format) : format_(format), json_(format.allows_utf8) {}

  // The encoding of `text` has been checked.
  bool AppendText(const FieldSpec& field, std::string_view text, Column& out);
  bool AppendBinary(const FieldSpec& field, std::string_view bytes, Column& out);

 private:
  bool AppendTime(const FieldSpec& field, std::string_view text, Column& out) const;
  bool AppendBytea(std::string_view text, Column& out);
  bool AppendJsonb(std::string_view text, Column& out);

  const CopyFormat& format_;
  JsonParser json_;
  Buffer<char> scratch_;
};

}  // namespace columnar
