#pragma once

#include <memory>
#include <string_view>

#include "base/buffer.h"
#include "text/token.h"

struct UBreakIterator;

namespace columnar {

// Unicode's word boundary rules (UAX #29). They are written out here rather than taken from ICU,
// whose releases tailor them differently.
class WordSplitter {
 public:
  // Appends the words of `text`. With `use_dictionary`, ICU's dictionaries cut the scripts that are
  // written without spaces.
  void Split(std::string_view text, bool use_dictionary, Buffer<Token>& tokens);

 private:
  class Scanner;
  struct CloseIterator {
    void operator()(UBreakIterator* iterator) const;
  };

  // Opening one loads the rules, so that waits until some text needs it.
  UBreakIterator* DictionaryIterator();

  std::unique_ptr<UBreakIterator, CloseIterator> iterator_;
};

}  // namespace columnar
