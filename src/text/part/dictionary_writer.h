#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"
#include "encoding/codec.h"
#include "text/character_set.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"

namespace columnar::part {

// Writes terms as prefix-compressed pages, and a directory of the pages.
class DictionaryWriter {
 public:
  DictionaryWriter(ListForm form, Codec codec) : form_(form), codec_(codec) {}

  // Terms lie in Buffers and come in byte order. Their lists lie one after another.
  void Add(std::string_view term, const TermInfo& info);
  // The lists are what has been written to `out` from `offset` on.
  DictionaryEntry Finish(CheckedWriter& out, uint64_t offset);

 private:
  void AddInfo(const TermInfo& info);
  void EndPage();

  ListForm form_;
  Codec codec_;
  Buffer<char> pages_;
  Buffer<char> entries_;
  Buffer<char> separators_;
  Buffer<char> previous_;

  // The page so far. Each of these compresses better by itself.
  Buffer<char> lengths_;
  Buffer<char> suffixes_;
  Buffer<char> numbers_;
  CharacterSet page_characters_ = 0;
};

inline size_t SharedPrefixBytes(std::string_view left, std::string_view right) {
  return std::mismatch(left.begin(), left.end(), right.begin(), right.end()).first - left.begin();
}

}  // namespace columnar::part
