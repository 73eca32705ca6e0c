#pragma once

#include <string_view>

#include "base/buffer.h"
#include "text/character_set.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"

namespace columnar::part {

// Writes a run's terms as prefix-compressed pages, and a directory of the pages.
class DictionaryWriter {
 public:
  explicit DictionaryWriter(bool with_positions) : with_positions_(with_positions) {}

  // Terms come in byte order, and their postings lie one after another from `info.offset`. The
  // previous term's bytes must still be there.
  void Add(std::string_view term, const TermInfo& info);
  // Fills in the run's dictionary fields.
  void Finish(CheckedWriter& out, RunEntry& run);

 private:
  void EndPage();

  bool with_positions_;
  Buffer<char> pages_;
  Buffer<char> entries_;
  Buffer<char> separators_;
  size_t page_begin_ = 0;
  CharacterSet page_characters_ = 0;
  std::string_view previous_;
};

}  // namespace columnar::part
