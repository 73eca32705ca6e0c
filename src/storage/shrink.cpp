#include "storage/shrink.h"

#include "base/cancel.h"
#include "pg/compat_table.h"
#include "pg/fault_point.h"
#include "storage/blob_store.h"
#include "storage/page_census.h"
#include "storage/tree.h"
#include "storage/tree_shape.h"

namespace columnar {
namespace {

// Moving pages costs as much WAL as writing them, and a table that is still being loaded will fill
// its gaps by itself, so gaps of up to this share of the data are left.
constexpr uint32_t kToleratedGapDivisor = 50;

std::vector<PageUse> FreeLeakedPages(const SpaceLock& lock) {
  std::vector<PageUse> uses = ListPageUses(lock);
  for (const BlockNumber block : FindLeakedPages(lock, uses)) {
    CheckForCancel();
    FreePages(lock, {block, 1});
  }
  return uses;
}

// Moves an extent's last pages for as long as there is room lower down. Readers need no warning:
// a page stays intact until it is reused, and then its label tells them to look again.
void MoveExtentDown(const SpaceLock& lock, const PageUse& use) {
  Relation relation = lock.relation();
  Tree blobs(relation, TreeId::kBlobs);
  const uint64_t id = use.key.major;
  std::string value;
  if (!BlobSize(relation, id) || !blobs.Find(use.key, value)) return;
  Extent rest = ExtentOf({use.key, value});
  while (rest.run.pages > 0) {
    const PageRun target = AllocatePages(lock, rest.run.pages);
    if (target.block > rest.run.block) return FreePages(lock, target);
    rest.run.pages -= target.pages;
    const PageRun source = {rest.run.block + rest.run.pages, target.pages};
    for (uint32_t i = 0; i < target.pages; ++i) {
      const PageImage image(
          LockedPage(relation, source.block + i, PageAccess::kShareInBulk).data());
      if (LabelOf(image.data()).kind != PageKind::kBlob) {
        ThrowDamagedPage(relation, source.block + i, "The page header is not valid.");
      }
      WriteNewPage(relation, target.block + i, image);
    }
    pg::FaultPoint("extent_copied");
    // Readers take the last extent that starts by their page, so an overlap in between is harmless.
    blobs.Put(ExtentKey(id, rest.first_page + rest.run.pages), BytesOfRecord(target));
    if (rest.run.pages > 0) blobs.Put(use.key, BytesOfRecord(rest.run));
    FreePages(lock, source);
  }
}

// Shortens an extent that an interrupted move has left overlapping the next one.
void TrimOverlappingExtents(const SpaceLock& lock) {
  Tree blobs(lock.relation(), TreeId::kBlobs);
  TreeCursor cursor(blobs);
  std::optional<Extent> previous;
  while (const auto entry = cursor.Next()) {
    if (entry->key == BlobHeaderKey(entry->key.major)) {
      previous.reset();
      continue;
    }
    const Extent extent = ExtentOf(*entry);
    if (previous && previous->first_page + previous->run.pages > extent.first_page) {
      previous->run.pages = extent.first_page - previous->first_page;
      blobs.Put(ExtentKey(entry->key.major, previous->first_page), BytesOfRecord(previous->run));
    }
    previous = extent;
  }
}

// Returns where the file could end at best.
BlockNumber MoveLastPagesDown(Relation relation, const std::vector<PageUse>& uses) {
  BlockNumber needed = kBitmapBlockInGroup + 1;
  for (const PageUse& use : uses) needed += use.run.pages;
  needed += needed / kPagesPerGroup;
  const BlockNumber tolerated = needed + needed / kToleratedGapDivisor;
  if (uses.empty() || uses.back().run.block + uses.back().run.pages <= tolerated) return needed;

  for (auto use = uses.rbegin(); use != uses.rend(); ++use) {
    if (use->run.block + use->run.pages <= needed) break;
    pg::Call([] { pg::VacuumDelayPoint(); });
    const SpaceLock lock(relation);
    if (use->tree) {
      MoveTreePageDown(lock, *use->tree, {use->run.block, use->key});
    } else {
      MoveExtentDown(lock, *use);
    }
  }
  return needed;
}

}  // namespace

void ShrinkRelation(Relation relation, bool truncate) {
  if (!HasMetapage(relation)) return;
  std::vector<PageUse> uses;
  {
    const SpaceLock lock(relation);
    TrimOverlappingExtents(lock);
    uses = FreeLeakedPages(lock);
  }
  if (!truncate) return;
  const BlockNumber needed = MoveLastPagesDown(relation, uses);
  const bool locked = pg::Call([&] {
    return RelationGetNumberOfBlocks(relation) > needed + needed / kToleratedGapDivisor &&
           ConditionalLockRelation(relation, AccessExclusiveLock);
  });
  if (!locked) return;
  TruncateFreePages(SpaceLock(relation));
  pg::Call([&] { UnlockRelation(relation, AccessExclusiveLock); });
}

}  // namespace columnar
