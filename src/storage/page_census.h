#pragma once

#include <optional>
#include <vector>

#include "storage/blob_layout.h"
#include "storage/metapage.h"

namespace columnar {

// A tree page or an extent that something refers to.
struct PageUse {
  PageRun run;
  std::optional<TreeId> tree;  // nothing for an extent
  TreeKey key;                 // leads to the tree page, or is the extent's
};

// All of them, in block order.
std::vector<PageUse> ListPageUses(const SpaceLock& lock);

// The pages that are marked as used although nothing refers to them. Throws if one is referred to
// twice, or is marked as free.
std::vector<BlockNumber> FindLeakedPages(const SpaceLock& lock, const std::vector<PageUse>& uses);

// Throws likewise. Does nothing on a standby, where replay does not respect the lock.
void CheckFreeSpace(Relation relation);

}  // namespace columnar
