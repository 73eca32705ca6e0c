#pragma once

#include <string_view>

#include "base/buffer.h"
#include "text/token.h"

namespace columnar {

// Appends the words of `text` by Unicode's word boundary rules (UAX #29). The rules are written out
// here rather than taken from ICU, whose releases tailor them differently. With `use_dictionary`,
// ICU's dictionaries cut the scripts that are written without spaces.
void SplitWords(std::string_view text, bool use_dictionary, Buffer<Token>& tokens);

}  // namespace columnar
