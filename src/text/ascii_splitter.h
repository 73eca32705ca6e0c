#pragma once

#include <string_view>

#include "base/buffer.h"
#include "text/token.h"

namespace columnar {

// The english parser, and the log parser for ASCII text, 64 bytes at a time.
class AsciiSplitter {
 public:
  // Copies `text` to `copy`, lower-cased if asked, and notes where letters and digits are. Returns
  // whether the text is all ASCII.
  bool Classify(std::string_view text, bool lower_case, Buffer<char>& copy);

  // Sets `tokens` to the runs of letters and digits in the text last classified.
  void Split(const Buffer<char>& copy, bool join_numbers, Buffer<Token>& tokens);

 private:
  // A bit for each byte, and one more word so that a load at any byte is safe.
  Buffer<uint64_t> alphanumeric_;
  Buffer<uint64_t> letters_;
  Buffer<uint64_t> recased_;
  Buffer<uint32_t> edges_;
};

}  // namespace columnar
