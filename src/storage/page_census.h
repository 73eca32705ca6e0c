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

// Where the bitmaps and `uses` disagree.
struct PageDiscrepancies {
  std::vector<BlockNumber> leaked;     // marked as used, but nothing refers to it
  std::vector<BlockNumber> contested;  // referred to twice, or marked as free
};
PageDiscrepancies CompareWithBitmaps(const SpaceLock& lock, const std::vector<PageUse>& uses);

}  // namespace columnar
