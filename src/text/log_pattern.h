#pragma once

#include <string_view>

#include "base/buffer.h"

namespace columnar {

// Puts <*> in place of what differs among the lines of one message: words with a digit, ids and
// dates. It looks only at ASCII, and never at which digits a word has or what else is in it, so a
// stored line's outline has the pattern of the line.
class LogPatternMaker {
 public:
  // The result is valid until the next call.
  std::string_view operator()(std::string_view line);

 private:
  Buffer<char> pattern_;
};

}  // namespace columnar
