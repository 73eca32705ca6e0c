#pragma once

// What people read in place of the escapes in a log line. Each function appends that reading of
// `text` to `out`, and returns false if it is no other than the text.

#include <string_view>

#include "base/buffer.h"

namespace columnar {

// %20 and %C3%BC, also when the percent sign was encoded again.
bool DecodePercentEscapes(std::string_view text, Buffer<char>& out);
// \n, \x1b, \033 and \u00fc after any number of backslashes, and syslog's #012.
bool DecodeBackslashEscapes(std::string_view text, Buffer<char>& out);
// A terminal's control sequences, such as colours.
bool RemoveColours(std::string_view text, Buffer<char>& out);
// The same, where a change of colour is all that parts two words.
bool SplitAtColours(std::string_view text, Buffer<char>& out);

}  // namespace columnar
