#pragma once

#include <array>
#include <string_view>

#include "base/buffer.h"
#include "text/character_set.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"
#include "text/part/part_bytes.h"

namespace columnar::part {

// Walks a dictionary in byte order.
class TermCursor {
 public:
  TermCursor(CheckedSource& source, const DictionaryEntry& dictionary, ListForm form,
             uint32_t run_rows);

  // Moves to the first term that is not below `target`. False if there is none. Ascending targets
  // cost no more than one pass.
  bool Seek(std::string_view target);
  bool Find(std::string_view target) { return Seek(target) && term() == target; }
  bool Next() { return lengths_.empty() ? OpenPage(page_ + 1) : DecodeTerm(); }

  // Calls `visit` on each term of the pages whose characters `may_hold` accepts.
  template <typename PageFilter, typename Visitor>
  void Scan(PageFilter may_hold, Visitor visit) {
    for (uint32_t page = 0; page < dictionary_.pages; ++page) {
      if (!may_hold(EntryOf(page).characters)) continue;
      OpenPage(page);
      visit();
      while (!lengths_.empty()) {
        DecodeTerm();
        visit();
      }
    }
  }

  // How many pages Scan would read.
  template <typename PageFilter>
  uint32_t CountPages(PageFilter may_hold) const {
    uint32_t count = 0;
    for (uint32_t page = 0; page < dictionary_.pages; ++page)
      count += may_hold(EntryOf(page).characters);
    return count;
  }

  std::string_view term() const { return ViewOf(term_); }
  const TermInfo& info() const { return info_; }

 private:
  static constexpr uint32_t kNoPage = UINT32_MAX;

  PageEntry EntryOf(uint32_t page) const {
    return LoadUnaligned<PageEntry>(entries_ + size_t{page} * sizeof(PageEntry));
  }
  std::string_view SeparatorOf(uint32_t page) const;
  // Moves to the page's first term. False past the last page.
  bool OpenPage(uint32_t page);
  bool DecodeTerm();
  void DecodeInfo();

  DictionaryEntry dictionary_;
  ListForm form_;
  uint32_t run_rows_;
  Window directory_window_;
  Window page_window_;
  const char* entries_;
  std::string_view separators_;

  uint32_t page_ = kNoPage;
  std::array<Buffer<char>, 3> streams_;
  Input lengths_;
  Input suffixes_;
  Input numbers_;
  uint64_t next_offset_ = 0;
  Buffer<char> term_;
  TermInfo info_;
};

}  // namespace columnar::part
