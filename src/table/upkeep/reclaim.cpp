#include "table/upkeep/reclaim.h"

#include <unordered_set>

#include "pg/compat_storage.h"
#include "pg/compat_table.h"
#include "pg/fault_point.h"
#include "segment/segment_reader.h"
#include "storage/inserters.h"
#include "storage/ledger.h"
#include "storage/routes.h"
#include "storage/shrink.h"
#include "storage/tail.h"
#include "table/maintenance.h"
#include "table/read/marked_rows.h"
#include "table/read/segment_cache.h"
#include "table/table_indexes.h"
#include "table/upkeep/evict.h"

namespace columnar {
namespace {

constexpr size_t kMarksPerRound = 65536;

// kNoRowId if there is no row.
RowId LowestStoredId(Relation table) {
  RowId lowest = kNoRowId;
  if (const auto row = TailCursor(table, kAllRowIds).Next()) lowest = row->id;
  const auto directory = Directory::Of(table, ReadMetapage(table));
  return directory->entries().empty() ? lowest
                                      : std::min(lowest, directory->entries()[0].min_row_id);
}

// Removes what lies before the horizon: segments, then tail rows, and last their marks.
class Reclaimer {
 public:
  // Without a valid `freeze_before` it freezes nothing, and skips what is unlikely to pay.
  Reclaimer(Relation table, TransactionId horizon, TransactionId freeze_before)
      : table_(table), horizon_(horizon), freeze_before_(freeze_before) {}

  void Run() {
    COLUMNAR_ASSERT(MaintenanceLock::IsInScope(MaintenanceLock::Kind::kReclaim));
    if (!HasMetapage(table_)) return;
    ReclaimSegments();
    pg::FaultPoint("reclaim_segments");
    ReclaimTail();
    pg::FaultPoint("reclaim_tail");
    SettleSegments();
    ReclaimBlobs();
    ReclaimNotesOnRows();
    ReclaimMarks();
  }

 private:
  bool IsOld(Stamp stamp) const { return CommittedBefore(stamp, horizon_); }
  // Others may still be reading what a younger transaction wrote, having seen it running.
  bool IsOldAndAborted(Stamp stamp) const {
    return TransactionIdPrecedes(stamp.xid, horizon_) && !Stands(stamp);
  }
  bool NeedsFreezing(Stamp stamp) const {
    return TransactionIdIsNormal(stamp.xid) && CommittedBefore(stamp, freeze_before_);
  }

  bool IsAnnounced(TransactionId limit) const { return !TransactionIdPrecedes(announced_, limit); }

  // Before anything is changed that a snapshot with an xmin below `limit` could need.
  void Announce(TransactionId limit) {
    if (IsAnnounced(limit)) return;
    announced_ = limit;
    const uint64_t full_limit = pg::Call([&] { return pg::WidenXid(limit).value; });
    UpdateMetapage(table_, [&](Metapage& meta) {
      meta.reclaimed_before = std::max(meta.reclaimed_before, full_limit);
    });
    TransactionIdRetreat(limit);
    LogStandbyConflict(table_, limit);
    // Indexes will note dead rows without WAL, so no crash may undo the commits that killed them.
    if (HasTidIndex(table_)) pg::Call([] { XLogFlush(XactLastRecEnd); });
  }

  // Before they go where that is possible, so that no interruption and no reader misses them.
  void CountAsDead(uint64_t rows) {
    if (rows > 0) UpdateMetapage(table_, [&](Metapage& meta) { meta.dead_rows += rows; });
  }

  void NoteRemoved(IdRange ids) {
    removed_.begin = std::min(removed_.begin, ids.begin);
    removed_.end = std::max(removed_.end, ids.end);
  }

  void ReclaimSegments() {
    const auto directory = Directory::Of(table_, ReadMetapage(table_));
    for (const SegmentEntry& segment : directory->entries()) {
      pg::CheckForInterrupts();
      if (!IsOld(segment.removed) && !IsOldAndAborted(segment.created)) continue;
      if (Stands(segment.created)) Announce(horizon_);
      // An aborted load's rows may have index entries too.
      if (Stands(segment.expired()) ||
          (!Stands(segment.created) && !segment.Has(SegmentEntry::kCompacted))) {
        CountAsDead(segment.rows);
      }
      RemoveSegmentEntry(table_, segment.id);
      NoteRemoved(segment.ids());
    }
  }

  // Returns whether it has changed the entry.
  bool Settle(SegmentEntry& segment) const {
    const SegmentEntry before = segment;
    if (IsAborted(segment.removed)) {
      segment.removed = {};
      segment.flags &= ~SegmentEntry::kExpired;
    }
    if (IsOld(segment.created)) {
      segment.flags &= ~SegmentEntry::kCopiesTail;
      segment.ledger_xmin = InvalidTransactionId;
    }
    if (NeedsFreezing(segment.created)) segment.created = segment.created.Frozen();
    return BytesOfRecord(segment) != BytesOfRecord(before);
  }

  void SettleSegments() {
    const auto directory = Directory::Of(table_, ReadMetapage(table_));
    for (const SegmentEntry& segment : directory->entries()) {
      pg::CheckForInterrupts();
      SegmentEntry settled = segment;
      if (!Settle(settled)) continue;
      if (settled.created != segment.created) Announce(freeze_before_);
      if (settled.ledger_xmin != segment.ledger_xmin) Announce(horizon_);
      UpdateSegmentEntry(table_, segment.id, [&](SegmentEntry& entry) { return Settle(entry); });
    }
  }

  void ReclaimBlobs() {
    std::unordered_set<uint64_t> listed;
    const auto directory = Directory::Of(table_, ReadMetapage(table_));
    for (const SegmentEntry& segment : directory->entries()) {
      listed.insert(segment.id);
      if (segment.HasLedger()) listed.insert(Ledger::BlobOf(segment.id));
    }
    const auto exists = [&](uint64_t id) { return listed.contains(id); };
    DropOldBlobs(table_, horizon_, exists);
    if (segment_observer != nullptr) segment_observer->Reclaim(table_, horizon_, exists);
  }

  // Routes and inserters outlast merges, and so go by id.
  void ReclaimNotesOnRows() {
    const Metapage meta = ReadMetapage(table_);
    if (meta.IsEmpty(TreeId::kRoutes) && meta.IsEmpty(TreeId::kInserters)) return;
    const RowId lowest = LowestStoredId(table_);
    // Not beyond the ids of that moment: a row may have been inserted and moved since.
    ForgetInsertersBelow(table_, std::min(lowest, meta.next_row_id));
    if (meta.IsEmpty(TreeId::kRoutes)) return;
    const bool needs_none = lowest == kNoRowId || !HasTidIndex(table_);
    RemoveRoutesBelow(table_, needs_none ? kNoRowId : lowest);
    if (needs_none) UpdateMetapage(table_, [](Metapage& updated) { updated.routed_end = 0; });
  }

  void ReclaimTail() {
    const RowId end = ReadMetapage(table_).next_row_id;
    for (IdRange range; range.end < end;) {
      range = {range.end, TailRangeEnd(table_, range.end)};
      pg::CheckForInterrupts();
      const bool has_marks = !ReadMetapage(table_).IsEmpty(TreeId::kMarks);
      const TailDeleters deleters = has_marks ? TailDeleters(table_, range) : TailDeleters();
      while (const auto limit = ReclaimTailRange(range, deleters)) Announce(*limit);
    }
  }

  // Announce cannot be called with a page locked. So this leaves the rows that need it, and returns
  // what it should be given.
  std::optional<TransactionId> ReclaimTailRange(IdRange range, const TailDeleters& deleters) {
    std::optional<TransactionId> unannounced;
    uint64_t aborted_rows = 0;
    const auto may_change = [&](TransactionId limit) {
      if (!IsAnnounced(limit)) unannounced = limit;
      return IsAnnounced(limit);
    };
    ReviseTail(table_, range, [&](RowId id, TailStamps& stamps) {
      if ((IsOld(stamps.moved) || IsOld(deleters.Of(id))) && may_change(horizon_)) {
        NoteRemoved({id, id + 1});
        return false;
      }
      // Readers take copies of the tail's rows, so these need not wait for them.
      if (!Stands(stamps.inserted)) {
        ++aborted_rows;
        return false;
      }
      if (IsAborted(stamps.moved)) stamps.moved = {};
      if (NeedsFreezing(stamps.inserted) && may_change(freeze_before_)) {
        stamps.inserted = stamps.inserted.Frozen();
      }
      return true;
    });
    CountAsDead(aborted_rows);
    return unannounced;
  }

  void ReclaimMarks() {
    for (IdRange range; range.end != kNoRowId;) {
      range = {range.end, kNoRowId};
      std::vector<RowId> orphans = ListDeadRows(range);
      KeepRowsWithoutCopy(orphans);
      ReviseMarks(table_, range, [&](RowId id, RowMark& mark) {
        if (std::binary_search(orphans.begin(), orphans.end(), id)) {
          mark = {};
        } else if (IsOld(mark.deletion.stamp)) {
          mark.deletion.stamp = mark.deletion.stamp.Frozen();
        }
      });
      pg::FaultPoint("reclaim_marks");
    }
  }

  // The dead rows that may have lost their last copy. Shortens `range` if they are many.
  std::vector<RowId> ListDeadRows(IdRange& range) {
    std::vector<RowId> ids;
    uint64_t newly_dead = 0;
    MarkCursor marks(table_, range);
    while (const auto mark = marks.Next()) {
      if (!IsOld(mark->deleted())) continue;
      if (mark->deleted().xid != FrozenTransactionId) {
        Announce(horizon_);
        ++newly_dead;
      } else if (!TransactionIdIsValid(freeze_before_) &&
                 (mark->id < removed_.begin || mark->id >= removed_.end)) {
        continue;
      }
      ids.push_back(mark->id);
      if (ids.size() == kMarksPerRound) {
        range.end = mark->id + 1;
        break;
      }
    }
    CountAsDead(newly_dead);
    return ids;
  }

  // The tail has no dead row left.
  void KeepRowsWithoutCopy(std::vector<RowId>& ids) {
    const Metapage meta = ReadMetapage(table_);
    const auto directory = Directory::Of(table_, meta);
    Buffer<uint32_t> positions;
    for (const SegmentEntry& segment : directory->entries()) {
      const auto first = std::lower_bound(ids.begin(), ids.end(), segment.min_row_id);
      const auto last = std::upper_bound(first, ids.end(), segment.max_row_id);
      if (first == last || !Stands(segment.created)) continue;
      pg::CheckForInterrupts();
      OpenSegment(table_, meta, segment)->FindRows({first, last}, positions);
      auto kept = first;
      for (auto id = first; id != last; ++id) {
        if (positions[id - first] == SegmentReader::kNoPosition) *kept++ = *id;
      }
      ids.erase(kept, last);
    }
  }

  Relation table_;
  TransactionId horizon_;
  TransactionId freeze_before_;
  TransactionId announced_ = InvalidTransactionId;
  IdRange removed_ = {kNoRowId, 0};
};

// Truncating locks the table on standbys too, so only VACUUM does it for a few pages.
bool HasLargeGaps(Relation table) {
  constexpr double kToleratedBytes = 32 * BLCKSZ;
  constexpr double kToleratedShare = 0.05;
  const double file_bytes =
      pg::Call([&] { return RelationGetNumberOfBlocks(table); }) * double{BLCKSZ};
  return file_bytes - EstimateTable(table).stored_bytes >
         std::max(kToleratedBytes, file_bytes * kToleratedShare);
}

bool AreSmallLoadsArriving(Relation table) {
  constexpr int kFragmentsOfSteadyLoads = 4;
  const Metapage meta = ReadMetapage(table);
  if (!meta.IsEmpty(TreeId::kTail)) return true;
  const TimestampTz lately = GetCurrentTimestamp() - OptionsOf(table).group_commit_interval_us;
  const auto directory = Directory::Of(table, meta);
  return std::ranges::count_if(directory->entries(), [&](const SegmentEntry& segment) {
           return segment.IsFragment() && segment.written_at > lately;
         }) >= kFragmentsOfSteadyLoads;
}

bool FenceHasPassed(const Metapage& meta, TransactionId horizon) {
  return meta.row_id_fence_xid <= pg::Call([&] { return pg::WidenXid(horizon).value; });
}

}  // namespace

TransactionId ReclaimHorizon(Relation table, TransactionId xmin) {
  // PostgreSQL's horizon leaves out other databases' transactions, which a later xmin will not.
  return TransactionIdOlder(xmin,
                            pg::Call([&] { return GetOldestNonRemovableTransactionId(table); }));
}

TransactionId ReclaimAndFreeze(Relation table, TransactionId horizon, TransactionId freeze_before) {
  Reclaimer(table, horizon, freeze_before).Run();
  const auto directory = Directory::Of(table, ReadMetapage(table));
  for (const SegmentEntry& segment : directory->entries()) {
    if (segment.HasLedger()) freeze_before = TransactionIdOlder(freeze_before, segment.ledger_xmin);
  }
  return freeze_before;
}

void Reclaim(Relation table) {
  Reclaimer(table, ReclaimHorizon(table, CopyRule::Current().horizon()), InvalidTransactionId)
      .Run();
  EvictCopiedRows(table);
  if (AreSmallLoadsArriving(table)) return;
  // Any other reference may be a cursor that is reading the table.
  ShrinkTable(table, table->rd_refcnt == 1 && pg::AllowsTruncation(table) && HasLargeGaps(table));
}

RowId FencedIds(const Metapage& meta, TransactionId horizon) {
  return FenceHasPassed(meta, horizon) ? meta.row_id_fence : meta.row_id_floor;
}

RowId LowestIdInUse(Relation table, TransactionId horizon) {
  const Metapage meta = ReadMetapage(table);
  return std::max(std::min(FencedIds(meta, horizon), LowestStoredId(table)), meta.row_id_floor);
}

void FinishVacuum(Relation table, RowId floor, uint64_t cleaned_rows, TransactionId horizon) {
  const Metapage before = ReadMetapage(table);
  const bool moves_fence = FenceHasPassed(before, horizon);
  // Whoever has reserved an id below the new fence has an xid below this.
  const uint64_t next_xid = pg::Call([] { return ReadNextFullTransactionId().value; });
  UpdateMetapage(table, [&](Metapage& meta) {
    meta.row_id_floor = std::max(meta.row_id_floor, floor);
    meta.dead_rows -= std::min(meta.dead_rows, cleaned_rows);
    if (moves_fence) {
      meta.row_id_fence = before.next_row_id;
      meta.row_id_fence_xid = next_xid;
    }
  });
}

void ShrinkTable(Relation table, bool truncate) {
  ShrinkRelation(table, truncate);
  if (segment_observer != nullptr) segment_observer->Shrink(table, truncate);
}

}  // namespace columnar
