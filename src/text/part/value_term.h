#pragma once

// The terms of an index of whole values.

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "base/column.h"
#include "text/tokenizer.h"

namespace columnar {

// Numbers' terms sort as PostgreSQL sorts the numbers: both zeros are equal, and every NaN is equal
// and above all else. A text's term is its token under the parser `none`, which MATCH needs, and
// then, if the value differs from it, a zero byte and the value, which comparisons need. Any other
// bytes are their own term.
class ValueTermMaker {
 public:
  // `analysis` is absent unless the values are text.
  explicit ValueTermMaker(const std::optional<Analysis>& analysis);

  // The result lies in a Buffer, and is valid until the next call.
  std::string_view TermOf(const Column& values, uint32_t entry);

 private:
  std::optional<Tokenizer> tokenizer_;
  Buffer<char> term_;
};

int64_t IntegerOfTerm(std::string_view term);
double FloatOfTerm(std::string_view term);
// Empty if the value has no token.
inline std::string_view TokenOfTextTerm(std::string_view term) {
  return term.substr(0, term.find('\0'));
}
inline std::string_view ValueOfTextTerm(std::string_view term) {
  return term.substr(term.find('\0') + 1);
}

}  // namespace columnar
