#pragma once

#include <array>
#include <functional>

#include "storage/page_edit.h"
#include "storage/row_id.h"

namespace columnar {

inline constexpr BlockNumber kMetaBlock = 0;
inline constexpr uint32_t kMetapageMagic = 0x524C4F43;  // "COLR"
inline constexpr uint32_t kPageFormatVersion = 2;

// The numbers are stored.
enum class TreeId : uint8_t {
  kBlobs = 0,
  kDirectory = 1,
  kTail = 2,
  kMarks = 3,
  kRoutes = 4,
  kInserters = 5
};
inline constexpr std::array kAllTrees = {TreeId::kBlobs, TreeId::kDirectory, TreeId::kTail,
                                         TreeId::kMarks, TreeId::kRoutes,    TreeId::kInserters};

// The body of block 0. A file without one reads as these defaults.
struct Metapage {
  uint32_t magic = kMetapageMagic;
  uint32_t version = kPageFormatVersion;
  // Random, so that caches can tell a truncated or rewritten relation from the old one.
  uint64_t incarnation = 0;
  RowId next_row_id = 0;
  // No row and no index entry has a lower id, so the TIDs of lower ids may be given again.
  RowId row_id_floor = 0;
  // Once the full xid `row_id_fence_xid` is behind the horizon, no insert below the fence is in
  // flight.
  RowId row_id_fence = 0;
  uint64_t row_id_fence_xid = 0;
  uint64_t next_serial = 1;
  // Goes up with every change to the directory.
  uint64_t directory_version = 0;
  // Goes up when a blob is dropped or the file is cut.
  uint64_t layout_version = 0;
  // The highest horizon, as a full xid, at which anything has been frozen or removed.
  uint64_t reclaimed_before = 0;
  // Rows that have died since the last VACUUM, and may still have index entries.
  uint64_t dead_rows = 0;
  uint32_t groups = 0;
  // No earlier group has a free page.
  uint32_t first_free_group = 0;
  // Block 0 stands for an empty tree.
  std::array<BlockNumber, 8> roots = {};
  // Goes up before rows leave the tail that a snapshot may still look for there.
  uint64_t evictions = 0;
  // About when the oldest row that awaits group commit was written; 0 if that is not known.
  TimestampTz tail_since = 0;
  // The most rows, living or not, that retention or VACUUM has found, and the bytes that the
  // indexes which hold TIDs last had.
  uint64_t most_rows = 0;
  uint64_t tid_index_bytes = 0;
  // Routes (storage/routes.h) have been made by this column, for the ids below `routed_end`.
  RowId routed_end = 0;
  int64_t routed_column = InvalidAttrNumber;
  std::array<uint64_t, 2> reserved = {};

  BlockNumber RootOf(TreeId tree) const { return roots[static_cast<size_t>(tree)]; }
  bool IsEmpty(TreeId tree) const { return RootOf(tree) == kMetaBlock; }
  void SetRoot(TreeId tree, BlockNumber root) { roots[static_cast<size_t>(tree)] = root; }
};

// Whether anything has ever been written to the file.
bool HasMetapage(Relation relation);
void EnsureMetapage(Relation relation);

Metapage ReadMetapage(Relation relation);

// Tells apart the files in which a row id means different rows: VACUUM FULL keeps it, and TRUNCATE
// does not. 0 for an empty file.
uint64_t IdSpaceOf(Relation table);
// Of its last change; invalid if the relation has no WAL.
XLogRecPtr MetapageLsn(Relation relation);
// Makes sure that no crash can have the ids given again that have been reserved so far.
void FlushMetapage(Relation relation);

// For those who need the page to stay locked. The file must have a metapage.
LockedPage LockMetapage(Relation relation, PageAccess access);
inline const Metapage& MetapageIn(const LockedPage& page) {
  return *reinterpret_cast<const Metapage*>(page.data() + kPageBodyOffset);
}
void WriteMetapage(PageEdit& edit, const LockedPage& page, const Metapage& meta);

void UpdateMetapage(Relation relation, const std::function<void(Metapage&)>& update);

// Returns the first of `count` new ids.
RowId ReserveRowIds(Relation table, uint64_t count);
uint64_t TakeSerial(Relation relation);

}  // namespace columnar
