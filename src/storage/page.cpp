#include "storage/page.h"

#include <array>
#include <utility>

#include "base/checksum.h"
#include "pg/compat_buffer_lock.h"
#include "pg/compat_storage.h"
#include "storage/bulk_access.h"

namespace columnar {
namespace {

// Remembers which buffer contents have been checked, so that hot pages are not hashed on every
// visit. Readers still bound every offset that they take from a page.
struct CheckedPage {
  ::Buffer buffer = InvalidBuffer;
  BlockNumber block = 0;
  uint32_t checksum = 0;

  bool operator==(const CheckedPage&) const = default;
};
std::array<CheckedPage, 8192> checked_pages;

int locked_pages = 0;

CheckedPage& CheckedSlot(::Buffer buffer) {
  return checked_pages[static_cast<size_t>(buffer) % checked_pages.size()];
}

// A row's lookups come back to the same few pages, and finding one in PostgreSQL's table of buffers
// is most of a visit's cost. Jumps.
::Buffer PinPage(Relation relation, BlockNumber block) {
  // A pin that is taken this way does not protect the page from eviction, so some must not be.
  constexpr uint8_t kShortcutsInARow = 15;
  struct RecentPage {
    Oid table = InvalidOid;
    BlockNumber block = InvalidBlockNumber;
    ::Buffer buffer = InvalidBuffer;
    uint8_t shortcuts_left = 0;
  };
  static std::array<RecentPage, 64> recent_pages;

  const Oid table = RelationGetRelid(relation);
  RecentPage& recent = recent_pages[(table + block) % recent_pages.size()];
  if (recent.table == table && recent.block == block && recent.shortcuts_left > 0 &&
      ReadRecentBuffer(pg::LocatorOf(relation), MAIN_FORKNUM, block, recent.buffer)) {
    --recent.shortcuts_left;
    pgstat_count_buffer_read(relation);
    pgstat_count_buffer_hit(relation);
  } else {
    recent = {table, block, ReadBuffer(relation, block), kShortcutsInARow};
  }
  return recent.buffer;
}

// Writers meet on the metapage and on the last leaf, and hold those for a microsecond or two. Going
// to sleep at once, as LockBuffer does, would cost many times that. Jumps.
void LockContents(::Buffer buffer, bool is_exclusive) {
  constexpr int kTries = 40;
  constexpr int kPausesBetweenTries = 4;
  for (int tries = 0; tries < kTries; ++tries) {
    if (pg::TryLockBuffer(buffer, is_exclusive)) return;
    for (int pauses = 0; pauses < kPausesBetweenTries; ++pauses) SPIN_DELAY();
  }
  LockBuffer(buffer, is_exclusive ? BUFFER_LOCK_EXCLUSIVE : BUFFER_LOCK_SHARE);
}

}  // namespace

uint32_t PageChecksum(const char* page, BlockNumber block) {
  constexpr size_t kStart = kPageLabelOffset + sizeof(uint32_t);
  const PageHeaderData& header = HeaderOf(page);
  const uint64_t seed = uint64_t{block} << 32 | uint64_t{header.pd_lower} << 16 | header.pd_upper;
  const uint64_t front = StableHash({page + kStart, header.pd_lower - kStart}, seed);
  return Checksum({page + header.pd_upper, size_t{BLCKSZ} - header.pd_upper}, front);
}

void ThrowDamagedPage(Relation relation, BlockNumber block, const char* problem) {
  throw Error(ERRCODE_DATA_CORRUPTED, Format("block %u of relation \"%s\" is damaged", block,
                                             RelationGetRelationName(relation)))
      .Detail(problem)
      .Hint(relation->rd_rel->relkind == RELKIND_INDEX ? "Rebuild the index with REINDEX."
                                                       : "Restore the table from a backup.");
}

PageImage::PageImage(PageKind kind, uint16_t level) {
  PageInit(bytes_, BLCKSZ, 0);
  const PageLabel label = {0, kind, level};
  Append({reinterpret_cast<const char*>(&label), sizeof label});
}

void PageImage::Append(std::string_view bytes) {
  COLUMNAR_ASSERT(header().pd_lower + bytes.size() <= header().pd_upper);
  std::memcpy(bytes_ + header().pd_lower, bytes.data(), bytes.size());
  header().pd_lower += bytes.size();
}

bool HoldsPageLock() { return locked_pages > 0; }

LockedPage::LockedPage(Relation relation, BlockNumber block, PageAccess access) : block_(block) {
  if (block == P_NEW) ThrowDamagedPage(relation, block, "A page refers to an invalid block.");
  buffer_ = pg::Call([&] {
    if (access == PageAccess::kOverwrite) {
      return ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_ZERO_AND_LOCK, nullptr);
    }
    if (access == PageAccess::kOverwriteInBulk) return OverwriteInBulk(relation, block);
    const ::Buffer buffer =
        access == PageAccess::kShareInBulk ? ReadInBulk(relation, block) : PinPage(relation, block);
    LockContents(buffer, access == PageAccess::kExclusive);
    return buffer;
  });
  ++locked_pages;
}

LockedPage::LockedPage(Relation relation, BlockNumber block, PageAccess access, PageKind kind)
    : LockedPage(relation, block, access) {
  const PageHeaderData& header = HeaderOf(data());
  const PageLabel label = LabelOf(data());
  if (header.pd_lower < kPageBodyOffset || header.pd_lower > header.pd_upper ||
      header.pd_upper > BLCKSZ || label.kind != kind) {
    ThrowDamagedPage(relation, block, "The page header is not valid.");
  }
  const CheckedPage current = {buffer_, block, label.checksum};
  if (CheckedSlot(buffer_) == current) return;
  if (PageChecksum(data(), block) != label.checksum) {
    ThrowDamagedPage(relation, block, "The page's checksum does not match.");
  }
  CheckedSlot(buffer_) = current;
}

void LockedPage::TrustChecksum() const {
  CheckedSlot(buffer_) = {buffer_, block_, LabelOf(data()).checksum};
}

LockedPage::LockedPage(LockedPage&& other) noexcept
    : buffer_(std::exchange(other.buffer_, InvalidBuffer)), block_(other.block_) {}

LockedPage& LockedPage::operator=(LockedPage&& other) noexcept {
  Release();
  buffer_ = std::exchange(other.buffer_, InvalidBuffer);
  block_ = other.block_;
  return *this;
}

LockedPage::~LockedPage() {
  if (!pg::IsUnwinding()) Release();
  if (IsHeld()) --locked_pages;
}

void LockedPage::Release() {
  if (!IsHeld()) return;
  --locked_pages;
  UnlockReleaseBuffer(std::exchange(buffer_, InvalidBuffer));
}

}  // namespace columnar
