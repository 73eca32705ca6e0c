#pragma once

#include <array>
#include <string>

#include "storage/page.h"

namespace columnar {

// Changes up to four exclusively locked pages at once, in one generic WAL record. Nothing changes
// before Commit. Replay locks the pages in the order of their first mention, so mention them from
// the metapage downwards.
//
// GenericXLogFinish would find the changes by comparing whole pages, which costs more than the rest
// of a single-row INSERT, so this writes the same record from the changes it is told.
class PageEdit {
 public:
  static constexpr size_t kMaxPages = 4;

  explicit PageEdit(Relation relation) : relation_(relation) {}

  void Write(const LockedPage& page, size_t offset, std::string_view bytes);
  void SetBounds(const LockedPage& page, uint16_t lower, uint16_t upper);
  // `image` must live until Commit.
  void Replace(const LockedPage& page, const PageImage& image);
  // Only makes replay lock the page, and so wait for its readers on a standby.
  void Touch(const LockedPage& page) { ChangeOf(page); }

  void Commit();

 private:
  struct Change {
    const LockedPage* page = nullptr;
    const PageImage* image = nullptr;
    std::string fragments;  // offset, length and bytes, as generic_redo reads them
  };

  Change& ChangeOf(const LockedPage& page);
  static void Apply(Change& change);
  void Log();

  Relation relation_;
  std::array<Change, kMaxPages> changes_;
  size_t count_ = 0;
};

// Writes a whole page that nothing refers to yet.
void WriteNewPage(Relation relation, BlockNumber block, const PageImage& image);

// Cancels the queries on standbys whose snapshots may still need what `horizon` has passed. Generic
// WAL raises no conflict, so this goes before freezing or removing anything.
void LogStandbyConflict(Relation relation, TransactionId newest_removed);

}  // namespace columnar
