#pragma once

// A jsonb document as tokens: for each value, a word that names its path, and then its text.

#include <optional>
#include <string>
#include <string_view>

#include "segment/jsonb.h"
#include "text/part/shape_builder.h"

namespace columnar::part {

// The word that comes before each value at some path.
class JsonPathTerm {
 public:
  JsonPathTerm Key(std::string_view key) const;
  // Any element of an array.
  JsonPathTerm Element() const;
  // Is there as well if the value is an object or an array.
  std::string OfContainer() const { return text_ + 'c'; }
  // Is there in place of the text of a number with very many digits.
  std::string OfOpaqueValue() const { return text_ + 'o'; }

  const std::string& text() const { return text_; }
  // A long path is known only by its hash.
  bool is_unique() const { return is_unique_; }

 private:
  JsonPathTerm Extended(std::string_view step) const;

  std::string text_ = "\x04";
  bool is_unique_ = true;
};

// What ->> gives. Nothing for null, and for a number with more digits than 64 bits hold.
std::optional<std::string> TextOfJsonScalar(jsonb::Value value);

// What equal numbers have in common, however many zeros they end with.
inline std::string_view WholePartOf(std::string_view number) {
  return number.substr(0, number.find('.'));
}

// Adds to the builder's next row. False if the document has something that cannot be indexed.
bool AddJsonDocument(std::string_view document, Tokenizer& tokenizer, ShapeBuilder& builder);

}  // namespace columnar::part
