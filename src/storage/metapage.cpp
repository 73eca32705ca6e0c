#include "storage/metapage.h"

#include "pg/compat_storage.h"
#include "storage/free_space.h"
#include "storage/tree_key.h"

namespace columnar {

bool HasMetapage(Relation relation) {
  // The target block serves as a flag that PostgreSQL clears when the file is cut or replaced.
  if (RelationGetTargetBlock(relation) != InvalidBlockNumber) return true;
  const auto count_blocks = [&] {
    return pg::Call([&] { return smgrnblocks(RelationGetSmgr(relation), MAIN_FORKNUM); });
  };
  if (count_blocks() == 0) return false;
  {
    const LockedPage page(relation, kMetaBlock, PageAccess::kShare);
    if (HeaderOf(page.data()).pd_upper == 0) {
      // The metapage is written last of the first two pages, and before any other.
      if (count_blocks() <= kBitmapBlockInGroup + 1) return false;
      ThrowDamagedPage(relation, kMetaBlock, "The metapage is empty.");
    }
  }
  pg::Call([&] { RelationSetTargetBlock(relation, kMetaBlock); });
  return true;
}

void EnsureMetapage(Relation relation) {
  if (HasMetapage(relation)) return;
  const SpaceLock lock(relation);
  if (HasMetapage(relation)) return;
  FormatGroup(lock, 0);

  Metapage meta;
  meta.incarnation = pg_prng_uint64(&pg_global_prng_state) | 1;
  meta.groups = 1;
  PageImage image(PageKind::kMeta);
  image.Append(BytesOfRecord(meta));
  WriteNewPage(relation, kMetaBlock, image);
  // Otherwise a crash could leave a longer file whose first page is empty.
  FlushMetapage(relation);
}

XLogRecPtr MetapageLsn(Relation relation) {
  if (!RelationNeedsWAL(relation) || !HasMetapage(relation)) return InvalidXLogRecPtr;
  const LockedPage page(relation, kMetaBlock, PageAccess::kShare);
  return PageGetLSN(BufferGetPage(page.buffer()));
}

void FlushMetapage(Relation relation) {
  if (RecoveryInProgress()) return;
  const XLogRecPtr written = MetapageLsn(relation);
  pg::Call([&] { XLogFlush(written); });
}

uint64_t IdSpaceOf(Relation table) {
  return HasMetapage(table) ? MetapageIn(LockMetapage(table, PageAccess::kShare)).incarnation : 0;
}

LockedPage LockMetapage(Relation relation, PageAccess access) {
  LockedPage page(relation, kMetaBlock, access, PageKind::kMeta);
  const Metapage& meta = MetapageIn(page);
  if (meta.magic != kMetapageMagic) ThrowDamagedPage(relation, kMetaBlock, "It is no metapage.");
  if (meta.version == 0 || meta.version > kPageFormatVersion) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                Format("relation \"%s\" has page format version %u",
                       RelationGetRelationName(relation), meta.version))
        .Detail(Format("This release of columnar reads versions up to %u.", kPageFormatVersion))
        .Hint("Install a later release.");
  }
  return page;
}

Metapage ReadMetapage(Relation relation) {
  if (!HasMetapage(relation)) return {};
  Metapage meta = MetapageIn(LockMetapage(relation, PageAccess::kShare));
  // SET TABLESPACE copies the file, and can be rolled back after the copy has been written to.
  meta.incarnation += pg::FileNumberOf(relation);
  return meta;
}

void WriteMetapage(PageEdit& edit, const LockedPage& page, const Metapage& meta) {
  const std::string_view before = BytesOfRecord(MetapageIn(page));
  const std::string_view after = BytesOfRecord(meta);
  size_t begin = 0;
  size_t end = after.size();
  constexpr size_t kWord = sizeof(uint64_t);
  static_assert(sizeof meta % kWord == 0);
  const auto is_same = [&](size_t at) { return std::memcmp(&before[at], &after[at], kWord) == 0; };
  while (begin < end && is_same(begin)) begin += kWord;
  while (begin < end && is_same(end - kWord)) end -= kWord;
  edit.Write(page, kPageBodyOffset + begin, after.substr(begin, end - begin));
}

void UpdateMetapage(Relation relation, const std::function<void(Metapage&)>& update) {
  EnsureMetapage(relation);
  const LockedPage page = LockMetapage(relation, PageAccess::kExclusive);
  Metapage meta = MetapageIn(page);
  meta.version = kPageFormatVersion;
  update(meta);
  PageEdit edit(relation);
  WriteMetapage(edit, page, meta);
  edit.Commit();
}

RowId ReserveRowIds(Relation table, uint64_t count) {
  RowId first = 0;
  UpdateMetapage(table, [&](Metapage& meta) {
    if (meta.next_row_id + count - meta.row_id_floor > kTidCapacity) {
      throw Error(ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                  Format("table \"%s\" has run out of row ids", RelationGetRelationName(table)))
          .Detail("Too many rows have been inserted since the oldest one that it still holds.")
          .Hint("Delete the oldest rows and VACUUM, or run CLUSTER.");
    }
    first = meta.next_row_id;
    meta.next_row_id += count;
  });
  return first;
}

uint64_t TakeSerial(Relation relation) {
  uint64_t serial = 0;
  UpdateMetapage(relation, [&](Metapage& meta) { serial = meta.next_serial++; });
  return serial;
}

}  // namespace columnar
