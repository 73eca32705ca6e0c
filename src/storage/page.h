#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "base/assertion.h"
#include "pg/guard.h"

namespace columnar {

// The numbers are stored.
enum class PageKind : uint16_t { kMeta = 1, kBitmap = 2, kTree = 3, kBlob = 4 };

// Follows PostgreSQL's page header.
struct PageLabel {
  // Of the rest of the page without its hole. Blob pages have none: their contents have their own.
  uint32_t checksum = 0;
  PageKind kind = PageKind::kMeta;
  uint16_t level = 0;  // of a tree page; leaves are 0
};

inline constexpr size_t kPageLabelOffset = SizeOfPageHeaderData;
inline constexpr size_t kPageBodyOffset = kPageLabelOffset + sizeof(PageLabel);

template <typename T>
T LoadFromPage(const char* page, size_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), page + offset, sizeof value);
  return value;
}

inline const PageHeaderData& HeaderOf(const char* page) {
  return *reinterpret_cast<const PageHeaderData*>(page);
}
inline PageLabel LabelOf(const char* page) {
  return LoadFromPage<PageLabel>(page, kPageLabelOffset);
}

uint32_t PageChecksum(const char* page, BlockNumber block);

[[noreturn]] void ThrowDamagedPage(Relation relation, BlockNumber block, const char* problem);

// A page being put together in private memory.
class PageImage {
 public:
  explicit PageImage(PageKind kind, uint16_t level = 0);
  explicit PageImage(const char* page) { CopyFrom(page); }
  // Room for one, which costs nothing until it is filled. An empty std::optional would be zeroed.
  PageImage() {}  // NOLINT(modernize-use-equals-default)

  void CopyFrom(const char* page) { std::memcpy(bytes_, page, BLCKSZ); }

  char* data() { return bytes_; }
  const char* data() const { return bytes_; }
  PageHeaderData& header() { return *reinterpret_cast<PageHeaderData*>(bytes_); }
  // Adds to the body, below the hole.
  void Append(std::string_view bytes);

 private:
  alignas(8) char bytes_[BLCKSZ];
};

enum class PageAccess {
  kShare,
  kExclusive,
  kOverwrite,  // exclusive, and without reading the old contents
  // The same for blob pages: see storage/bulk_access.h.
  kShareInBulk,
  kOverwriteInBulk,
};

// Whether a LockedPage is held, for assertions.
bool HoldsPageLock();

// A pinned and locked buffer. Locks are taken from the metapage downwards.
class LockedPage {
 public:
  LockedPage() = default;
  // Does not look at the contents.
  LockedPage(Relation relation, BlockNumber block, PageAccess access);
  // Checks the kind and the checksum.
  LockedPage(Relation relation, BlockNumber block, PageAccess access, PageKind kind);
  LockedPage(LockedPage&& other) noexcept;
  // Releases the page held so far.
  LockedPage& operator=(LockedPage&& other) noexcept;
  ~LockedPage();

  bool IsHeld() const { return buffer_ != InvalidBuffer; }
  void Release();
  // After this process has computed it, so that its next visit need not.
  void TrustChecksum() const;

  ::Buffer buffer() const { return buffer_; }
  BlockNumber block() const { return block_; }
  const char* data() const { return BufferGetPage(buffer_); }

 private:
  ::Buffer buffer_ = InvalidBuffer;
  BlockNumber block_ = InvalidBlockNumber;
};

}  // namespace columnar
