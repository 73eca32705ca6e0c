#pragma once

#include <string_view>

#include "base/buffer.h"
#include "text/token.h"

namespace columnar {

// Appends the log parser's tokens in any text: runs of letters, marks and digits, where a dot joins
// two runs that are all digits, and each Han character stands alone.
void SplitLogText(std::string_view text, Buffer<Token>& tokens);

}  // namespace columnar
