#pragma once

// A bitmap of the pages in use. The file is cut into groups, and block 1 of each is its bitmap.

#include <vector>

#include "storage/page.h"

namespace columnar {

inline constexpr uint32_t kPagesPerGroup = (BLCKSZ - kPageBodyOffset) * 8;
inline constexpr uint32_t kBitmapBlockInGroup = 1;

struct PageRun {
  BlockNumber block = InvalidBlockNumber;
  uint32_t pages = 0;

  bool operator==(const PageRun&) const = default;
};

// Serialises changes to which pages are in use. Whoever allocates a page links it in before letting
// go, so a holder knows that a page nothing refers to has been leaked. Take it with no page locked.
class SpaceLock {
 public:
  explicit SpaceLock(Relation relation);
  SpaceLock(const SpaceLock&) = delete;
  SpaceLock& operator=(const SpaceLock&) = delete;
  ~SpaceLock();

  Relation relation() const { return relation_; }

 private:
  Relation relation_;
};

// Writes the bitmap of a new group.
void FormatGroup(const SpaceLock& lock, uint32_t group);

// Takes the lowest free pages: at least one, and at most `wanted`.
PageRun AllocatePages(const SpaceLock& lock, uint32_t wanted);
void FreePages(const SpaceLock& lock, PageRun run);

// Whether each block of the file's groups is marked as in use.
std::vector<bool> ReadUsedPages(const SpaceLock& lock);

// Gives back the free pages at the end of the file. Needs AccessExclusiveLock.
void TruncateFreePages(const SpaceLock& lock);

}  // namespace columnar
