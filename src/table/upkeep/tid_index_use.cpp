#include "table/upkeep/tid_index_use.h"

#include <cmath>

#include "options/columnar_relations.h"
#include "options/open_relation.h"
#include "storage/row_marks.h"
#include "storage/tail.h"
#include "storage/visibility.h"
#include "table/table_indexes.h"

namespace columnar {
namespace {

uint64_t MeasureTidIndexes(Relation table) {
  uint64_t bytes = 0;
  for (const Oid oid : OidsOfList(pg::Call([&] { return RelationGetIndexList(table); }))) {
    const OpenRelation index(oid, AccessShareLock, OpenRelation::IfMissing::kSkip);
    if (!index || !index->rd_index->indisvalid || !HoldsTids(oid)) continue;
    bytes += pg::Call([&] { return RelationGetNumberOfBlocks(index.get()); }) * uint64_t{BLCKSZ};
  }
  return bytes;
}

// The stored rows that `snapshot` does not see, and that Reclaim has not yet counted as dead.
uint64_t CountUnseenRows(Relation table, Snapshot snapshot) {
  uint64_t rows = 0;
  TailCursor tail(table, kAllRowIds);
  while (const auto row = tail.Next()) rows += Sees(snapshot, row->stamps.inserted) ? 0 : 1;
  const auto directory = Directory::Of(table, ReadMetapage(table));
  for (const SegmentEntry& segment : directory->entries()) {
    const bool has_own_rows = !segment.Has(SegmentEntry::kCompacted) || segment.HasLedger();
    if (Sees(snapshot, segment.expired()) || (has_own_rows && !Sees(snapshot, segment.created))) {
      rows += segment.rows;
    }
  }
  MarkCursor marks(table, kAllRowIds);
  while (const auto mark = marks.Next()) {
    if (TransactionIdIsNormal(mark->deleted().xid) && Sees(snapshot, mark->deleted())) ++rows;
  }
  return rows;
}

}  // namespace

TidIndexUse::TidIndexUse(Relation table, Snapshot snapshot, uint64_t live_rows)
    : table_(table), bytes_(MeasureTidIndexes(table)), most_rows_(bytes_ == 0 ? 0 : live_rows) {
  Metapage meta = ReadMetapage(table);
  if (bytes_ > meta.tid_index_bytes) {
    // In the order in which rows go: Reclaim counts them as dead, and VACUUM records the count.
    most_rows_ += CountUnseenRows(table, snapshot);
    meta = ReadMetapage(table);
    most_rows_ += meta.dead_rows;
  }
  // If they have shrunk they have been rebuilt or dropped, which makes no row cost more.
  const double kept =
      bytes_ >= meta.tid_index_bytes ? 1 : static_cast<double>(bytes_) / meta.tid_index_bytes;
  most_rows_ = std::max(most_rows_, static_cast<uint64_t>(std::ceil(kept * meta.most_rows)));
}

double TidIndexUse::BytesOf(uint64_t rows) const {
  return most_rows_ == 0 ? 0 : static_cast<double>(bytes_) * rows / static_cast<double>(most_rows_);
}

void TidIndexUse::Record() const {
  if (!HasMetapage(table_)) return;
  const Metapage before = ReadMetapage(table_);
  if (most_rows_ == before.most_rows && bytes_ == before.tid_index_bytes) return;
  UpdateMetapage(table_, [&](Metapage& meta) {
    meta.most_rows = most_rows_;
    meta.tid_index_bytes = bytes_;
  });
}

}  // namespace columnar
