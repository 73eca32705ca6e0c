#pragma once

#include <string_view>

#include "base/buffer.h"
#include "text/characters.h"
#include "text/token.h"

namespace columnar {

// Appends the log parser's tokens in any text: runs of letters, marks and digits, and single
// symbols and letters of the scripts that have no spaces.
void SplitLogText(std::string_view text, WordRules rules, Buffer<Token>& tokens);

}  // namespace columnar
