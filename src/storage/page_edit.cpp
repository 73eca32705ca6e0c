#include "storage/page_edit.h"

#include "pg/compat_storage.h"

namespace columnar {
namespace {

struct FragmentHeader {
  uint16_t offset;
  uint16_t length;
};

void AppendFragment(std::string& fragments, size_t offset, std::string_view bytes) {
  const FragmentHeader header = {static_cast<uint16_t>(offset),
                                 static_cast<uint16_t>(bytes.size())};
  // With room for the few short fragments that mostly follow.
  constexpr size_t kSpareBytes = 48;
  if (const size_t needed = fragments.size() + sizeof header + bytes.size();
      needed > fragments.capacity()) {
    fragments.reserve(needed + kSpareBytes);
  }
  fragments.append(reinterpret_cast<const char*>(&header), sizeof header);
  fragments.append(bytes);
}

}  // namespace

PageEdit::Change& PageEdit::ChangeOf(const LockedPage& page) {
  for (size_t i = 0; i < count_; ++i) {
    if (changes_[i].page == &page) return changes_[i];
  }
  Change& change = changes_.at(count_++);
  change.page = &page;
  return change;
}

void PageEdit::Write(const LockedPage& page, size_t offset, std::string_view bytes) {
  COLUMNAR_ASSERT(page.IsHeld() && offset + bytes.size() <= BLCKSZ);
  AppendFragment(ChangeOf(page).fragments, offset, bytes);
}

void PageEdit::SetBounds(const LockedPage& page, uint16_t lower, uint16_t upper) {
  const uint16_t bounds[] = {lower, upper};
  Write(page, offsetof(PageHeaderData, pd_lower),
        {reinterpret_cast<const char*>(bounds), sizeof bounds});
}

void PageEdit::Replace(const LockedPage& page, const PageImage& image) {
  ChangeOf(page).image = &image;
}

void PageEdit::Apply(Change& change) {
  char* page = BufferGetPage(change.page->buffer());
  if (change.image != nullptr) std::memcpy(page, change.image->data(), BLCKSZ);
  for (size_t at = 0; at < change.fragments.size();) {
    const auto header = LoadFromPage<FragmentHeader>(change.fragments.data(), at);
    at += sizeof header;
    std::memcpy(page + header.offset, change.fragments.data() + at, header.length);
    at += header.length;
  }
  if (LabelOf(page).kind != PageKind::kBlob) {
    const uint32_t checksum = PageChecksum(page, change.page->block());
    std::memcpy(page + kPageLabelOffset, &checksum, sizeof checksum);
    change.page->TrustChecksum();
  }
  // The last fragment was reserved for the checksum.
  std::memcpy(change.fragments.data() + change.fragments.size() - sizeof(uint32_t),
              page + kPageLabelOffset, sizeof(uint32_t));
  MarkBufferDirty(change.page->buffer());
}

void PageEdit::Log() {
  XLogBeginInsert();
  for (size_t i = 0; i < count_; ++i) {
    Change& change = changes_[i];
    if (change.image != nullptr) {
      XLogRegisterBuffer(i, change.page->buffer(), REGBUF_FORCE_IMAGE | REGBUF_STANDARD);
    } else {
      XLogRegisterBuffer(i, change.page->buffer(), REGBUF_STANDARD);
      XLogRegisterBufData(i, change.fragments.data(), static_cast<int>(change.fragments.size()));
    }
  }
  const XLogRecPtr end = XLogInsert(RM_GENERIC_ID, 0);
  for (size_t i = 0; i < count_; ++i) PageSetLSN(BufferGetPage(changes_[i].page->buffer()), end);
}

void PageEdit::Commit() {
  constexpr char kNoChecksum[sizeof(uint32_t)] = {};
  for (size_t i = 0; i < count_; ++i) {
    AppendFragment(changes_[i].fragments, kPageLabelOffset, {kNoChecksum, sizeof kNoChecksum});
  }
  pg::Call([&] {
    const bool logged = RelationNeedsWAL(relation_);
    START_CRIT_SECTION();
    for (size_t i = 0; i < count_; ++i) Apply(changes_[i]);
    if (logged) Log();
    END_CRIT_SECTION();
  });
}

void WriteNewPage(Relation relation, BlockNumber block, const PageImage& image) {
  const bool is_blob = LabelOf(image.data()).kind == PageKind::kBlob;
  const LockedPage page(relation, block,
                        is_blob ? PageAccess::kOverwriteInBulk : PageAccess::kOverwrite);
  PageEdit edit(relation);
  edit.Replace(page, image);
  edit.Commit();
}

void LogStandbyConflict(Relation relation, TransactionId newest_removed) {
  pg::Call([&] {
    if (!TransactionIdIsNormal(newest_removed) || !RelationNeedsWAL(relation) ||
        !XLogStandbyInfoActive()) {
      return;
    }
    // Replaying btree's reuse-page record raises the conflict and does nothing else.
    pg::LogBtreePageReuse(relation, pg::WidenXid(newest_removed));
  });
}

}  // namespace columnar
