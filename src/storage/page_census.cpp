#include "storage/page_census.h"

#include <algorithm>

#include "storage/tree.h"
#include "storage/tree_shape.h"

namespace columnar {

std::vector<PageUse> ListPageUses(const SpaceLock& lock) {
  std::vector<PageUse> uses;
  for (const TreeId tree : kAllTrees) {
    for (const TreePagePlace& place : ListTreePages(lock, tree)) {
      uses.push_back({{place.block, 1}, tree, place.key});
    }
  }
  TreeCursor cursor(Tree(lock.relation(), TreeId::kBlobs));
  while (const auto entry = cursor.Next()) {
    if (entry->key == BlobHeaderKey(entry->key.major)) continue;
    uses.push_back({ExtentOf(*entry).run, std::nullopt, entry->key});
  }
  std::sort(uses.begin(), uses.end(),
            [](const PageUse& a, const PageUse& b) { return a.run.block < b.run.block; });
  return uses;
}

std::vector<BlockNumber> FindLeakedPages(const SpaceLock& lock, const std::vector<PageUse>& uses) {
  std::vector<bool> unclaimed = ReadUsedPages(lock);
  for (const PageUse& use : uses) {
    pg::CheckForInterrupts();
    for (BlockNumber block = use.run.block; block - use.run.block < use.run.pages; ++block) {
      if (block >= unclaimed.size() || !unclaimed[block]) {
        ThrowDamagedPage(lock.relation(), block, "The page is in use twice, or free.");
      }
      unclaimed[block] = false;
    }
  }
  std::vector<BlockNumber> leaked;
  for (BlockNumber block = kMetaBlock + 1; block < unclaimed.size(); ++block) {
    if (unclaimed[block] && block % kPagesPerGroup != kBitmapBlockInGroup) {
      leaked.push_back(block);
    }
  }
  return leaked;
}

void CheckFreeSpace(Relation relation) {
  if (RecoveryInProgress() || !HasMetapage(relation)) return;
  const SpaceLock lock(relation);
  FindLeakedPages(lock, ListPageUses(lock));
}

}  // namespace columnar
