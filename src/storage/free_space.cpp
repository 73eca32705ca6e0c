#include "storage/free_space.h"

#include <algorithm>

#include "pg/compat_storage.h"
#include "storage/metapage.h"

namespace columnar {
namespace {

constexpr size_t kBitmapBytes = kPagesPerGroup / 8;

BlockNumber BitmapBlockOf(uint32_t group) { return group * kPagesPerGroup + kBitmapBlockInGroup; }

LockedPage LockBitmap(Relation relation, uint32_t group, PageAccess access) {
  return {relation, BitmapBlockOf(group), access, PageKind::kBitmap};
}

bool IsUsed(const LockedPage& bitmap, uint32_t bit) {
  return ((bitmap.data()[kPageBodyOffset + bit / 8] >> (bit % 8)) & 1) != 0;
}

// A crash, or replay on a standby, can leave the file shorter than its bitmap says.
void ExtendTo(Relation relation, BlockNumber end) {
  pg::Call([&] {
    const BlockNumber blocks = smgrnblocks(RelationGetSmgr(relation), MAIN_FORKNUM);
    if (blocks < end) pg::ExtendWithZeroes(relation, blocks, end);
  });
}

// `run` lies in one group.
void SetUsed(Relation relation, PageRun run, bool used) {
  const LockedPage bitmap =
      LockBitmap(relation, run.block / kPagesPerGroup, PageAccess::kExclusive);
  const uint32_t first = run.block % kPagesPerGroup;
  const uint32_t first_byte = first / 8;
  if (run.pages == 0 || run.pages > kPagesPerGroup - first) {
    ThrowDamagedPage(relation, run.block, "An extent has an impossible length.");
  }
  std::string bytes(bitmap.data() + kPageBodyOffset + first_byte,
                    (first + run.pages - 1) / 8 - first_byte + 1);
  for (uint32_t bit = first; bit < first + run.pages; ++bit) {
    char& byte = bytes[bit / 8 - first_byte];
    byte = static_cast<char>(used ? byte | 1 << (bit % 8) : byte & ~(1 << (bit % 8)));
  }
  PageEdit edit(relation);
  edit.Write(bitmap, kPageBodyOffset + first_byte, bytes);
  edit.Commit();
}

// Has no pages if the group is full.
PageRun FindFreeRun(Relation relation, uint32_t group, uint32_t wanted) {
  const LockedPage bitmap = LockBitmap(relation, group, PageAccess::kShare);
  const std::string_view bytes(bitmap.data() + kPageBodyOffset, kBitmapBytes);
  const size_t byte = bytes.find_first_not_of('\xff');
  if (byte == std::string_view::npos) return {};
  uint32_t first = byte * 8;
  while (IsUsed(bitmap, first)) ++first;
  uint32_t end = first;
  while (end < kPagesPerGroup && end - first < wanted && !IsUsed(bitmap, end)) ++end;
  return {group * kPagesPerGroup + first, end - first};
}

}  // namespace

SpaceLock::SpaceLock(Relation relation) : relation_(relation) {
  COLUMNAR_ASSERT(!HoldsPageLock());
  pg::Call([&] { LockRelationForExtension(relation, ExclusiveLock); });
}

SpaceLock::~SpaceLock() {
  if (!pg::IsUnwinding()) UnlockRelationForExtension(relation_, ExclusiveLock);
}

void FormatGroup(const SpaceLock& lock, uint32_t group) {
  if (group >= MaxBlockNumber / kPagesPerGroup) {
    throw Error(ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                Format("relation \"%s\" has reached its largest size",
                       RelationGetRelationName(lock.relation())));
  }
  std::string bytes(kBitmapBytes, '\0');
  bytes[0] = static_cast<char>(1 << kBitmapBlockInGroup | (group == 0 ? 1 << kMetaBlock : 0));
  PageImage image(PageKind::kBitmap);
  image.Append(bytes);
  ExtendTo(lock.relation(), BitmapBlockOf(group) + 1);
  WriteNewPage(lock.relation(), BitmapBlockOf(group), image);
}

PageRun AllocatePages(const SpaceLock& lock, uint32_t wanted) {
  COLUMNAR_ASSERT(wanted > 0);
  Relation relation = lock.relation();
  const Metapage meta = ReadMetapage(relation);
  for (uint32_t group = meta.first_free_group;; ++group) {
    if (group >= meta.groups) FormatGroup(lock, group);
    const PageRun run = FindFreeRun(relation, group, wanted);
    if (run.pages == 0) continue;
    if (group != meta.first_free_group || group >= meta.groups) {
      UpdateMetapage(relation, [&](Metapage& updated) {
        updated.first_free_group = group;
        updated.groups = std::max(updated.groups, group + 1);
      });
    }
    ExtendTo(relation, run.block + run.pages);
    SetUsed(relation, run, true);
    return run;
  }
}

void FreePages(const SpaceLock& lock, PageRun run) {
  const uint32_t group = run.block / kPagesPerGroup;
  if (group < ReadMetapage(lock.relation()).first_free_group) {
    UpdateMetapage(lock.relation(), [&](Metapage& meta) { meta.first_free_group = group; });
  }
  SetUsed(lock.relation(), run, false);
}

std::vector<bool> ReadUsedPages(const SpaceLock& lock) {
  const uint32_t groups = ReadMetapage(lock.relation()).groups;
  std::vector<bool> used(size_t{groups} * kPagesPerGroup);
  for (uint32_t group = 0; group < groups; ++group) {
    pg::CheckForInterrupts();
    const LockedPage bitmap = LockBitmap(lock.relation(), group, PageAccess::kShare);
    for (uint32_t bit = 0; bit < kPagesPerGroup; ++bit) {
      used[size_t{group} * kPagesPerGroup + bit] = IsUsed(bitmap, bit);
    }
  }
  return used;
}

void TruncateFreePages(const SpaceLock& lock) {
  Relation relation = lock.relation();
  COLUMNAR_ASSERT(CheckRelationLockedByMe(relation, AccessExclusiveLock, false));
  const std::vector<bool> used = ReadUsedPages(lock);
  BlockNumber end = used.size();
  while (!used[end - 1] || (end - 1) % kPagesPerGroup == kBitmapBlockInGroup) --end;
  const uint32_t groups = (end - 1) / kPagesPerGroup + 1;
  end = std::max(end, BitmapBlockOf(groups - 1) + 1);
  if (end >= pg::Call([&] { return RelationGetNumberOfBlocks(relation); })) return;

  UpdateMetapage(relation, [&](Metapage& meta) {
    meta.groups = groups;
    meta.first_free_group = std::min(meta.first_free_group, groups - 1);
    ++meta.layout_version;
  });
  pg::Call([&] { RelationTruncate(relation, end); });
}

}  // namespace columnar
