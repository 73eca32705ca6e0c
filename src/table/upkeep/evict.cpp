#include "table/upkeep/evict.h"

#include "pg/fault_point.h"
#include "storage/ledger.h"
#include "storage/tail.h"
#include "storage/visibility.h"
#include "table/maintenance.h"
#include "table/read/segment_cache.h"
#include "table/row_record.h"
#include "table/write/segment_builder.h"

namespace columnar {
namespace {

// A group commit's stamp, as a key.
using FlushKey = std::pair<TransactionId, CommandId>;

// Most snapshots are gone in a moment, and need no ledger. One is old if it has outlasted a group
// commit, or all the wait for one.
bool IsHeldByOldSnapshot(Relation table) {
  constexpr int64_t kLongestWait = 2 * USECS_PER_SEC;
  const TimestampTz long_ago =
      GetCurrentTimestamp() - std::min(kLongestWait, OptionsOf(table).group_commit_interval_us);
  const auto directory = Directory::Of(table, ReadMetapage(table));
  bool has_fresh_copies = false;
  for (const SegmentEntry& segment : directory->entries()) {
    if (!segment.Has(SegmentEntry::kCopiesTail)) continue;
    if (segment.written_at <= long_ago) return true;
    has_fresh_copies = true;
  }
  TailCursor rows(table, kAllRowIds);
  const std::optional<TailRow> oldest = rows.Next();
  if (!oldest) return false;
  // A group commit that finds only deleted rows leaves no segment to tell its age.
  return (!has_fresh_copies && oldest->stamps.moved.IsSet()) ||
         TransactionIdFollowsOrEquals(oldest->stamps.inserted.xid,
                                      CopyRule::ForEverybody(table).horizon());
}

// The committed group commits whose rows are still in the tail, and where those lie.
std::map<FlushKey, IdRange> ListFlushesInTail(Relation table) {
  std::map<FlushKey, IdRange> flushes;
  TailCursor rows(table, kAllRowIds);
  while (const auto row = rows.Next()) {
    const Stamp moved = row->stamps.moved;
    if (OutcomeOf(moved.xid) != Outcome::kCommitted) continue;
    flushes.try_emplace({moved.xid, moved.cid}, IdRange{row->id, 0}).first->second.end =
        row->id + 1;
  }
  return flushes;
}

Ledger ListRowsInTail(Relation table, const SegmentEntry& segment) {
  std::vector<RowId> ids;
  VisitIdsOf(table, segment, [&](IdRange run) {
    for (RowId id = run.begin; id < run.end; ++id) ids.push_back(id);
  });
  std::ranges::sort(ids);

  Ledger ledger;
  TailCursor rows(table, segment.ids());
  while (const auto row = rows.Next()) {
    if (TransactionIdIsNormal(row->stamps.inserted.xid) &&
        std::ranges::binary_search(ids, row->id)) {
      ledger.Add(row->id, row->stamps.inserted);
    }
  }
  return ledger;
}

void EvictRowsOf(Relation table, const std::vector<SegmentEntry>& segments) {
  std::vector<std::shared_ptr<const Ledger>> ledgers;
  IdRange ids = {kNoRowId, 0};
  for (const SegmentEntry& segment : segments) {
    ids = {std::min(ids.begin, segment.min_row_id), std::max(ids.end, segment.max_row_id + 1)};
    if (!segment.HasLedger()) ListRowsInTail(table, segment).Attach(table, segment);
    ledgers.push_back(Ledger::Of(table, ReadMetapage(table), segment.id));
  }
  pg::FaultPoint("ledger_written");
  UpdateMetapage(table, [](Metapage& meta) { ++meta.evictions; });
  const Stamp flush = segments.front().created;
  ReviseTail(table, ids, [&](RowId id, TailStamps& stamps) {
    return stamps.moved != flush || std::ranges::none_of(ledgers, [id](auto& ledger) {
             return ledger->InserterOf(id).has_value();
           });
  });
  pg::FaultPoint("rows_evicted");
  for (const SegmentEntry& segment : segments) {
    UpdateSegmentEntry(table, segment.id, [](SegmentEntry& entry) {
      entry.flags &= ~SegmentEntry::kCopiesTail;
      return true;
    });
  }
}

// The rows that a group commit found deleted are in none of its segments. So they get one that it
// has both created and removed: nobody uses that but through its ledger.
void BuryRowsOf(Relation table, Stamp flush, IdRange ids) {
  // Bounds the memory for a ledger.
  constexpr uint32_t kMostBuriedRows = 1 << 18;
  TableOptions options = OptionsOf(table);
  options.order_by.clear();
  options.bloom_filter_columns.clear();
  const SegmentSpec spec = SpecOf(table, options);
  const std::vector<bool> all_columns;
  RowBatch block;
  block.columns.resize(spec.kinds.size());
  std::optional<SegmentBuilder> builder;
  TailCursor rows(table, ids);
  for (bool has_more = true; has_more;) {
    block.ids.clear();
    for (size_t i = 0; i < spec.kinds.size(); ++i) block.columns[i].Reset(spec.kinds[i]);
    for (size_t bytes = 0; block.rows() < kBlockRows && bytes < kBlockBytes;) {
      const std::optional<TailRow> row = rows.Next();
      has_more = row.has_value();
      if (!row) break;
      // A ledger lists no frozen rows.
      if (row->stamps.moved != flush || !TransactionIdIsNormal(row->stamps.inserted.xid)) continue;
      pg::Call(
          [&] { DecodeRecord(row->record, RelationGetDescr(table), all_columns, block.columns); });
      block.ids.push_back(row->id);
      bytes += row->record.size();
    }
    if (block.rows() > 0) {
      if (!builder) builder.emplace(table, options, SegmentBuilder::Role::kScratch);
      builder->Append(block);
    }
    if (!builder || (has_more && builder->rows() < kMostBuriedRows)) continue;
    SegmentEntry segment = builder->Finish();
    builder.reset();
    segment.created = segment.removed = flush;
    segment.flags |= SegmentEntry::kCompacted | SegmentEntry::kCopiesTail;
    PutSegmentEntry(table, segment);
    pg::FaultPoint("rows_buried");
    EvictRowsOf(table, {segment});
  }
}

}  // namespace

void EvictCopiedRows(Relation table) {
  COLUMNAR_ASSERT(MaintenanceLock::IsInScope(MaintenanceLock::Kind::kReclaim));
  if (!IsHeldByOldSnapshot(table)) return;
  // Before the directory is read, so that it has all their segments: no row may be in two ledgers.
  const std::map<FlushKey, IdRange> flushes = ListFlushesInTail(table);
  const auto directory = Directory::Of(table, ReadMetapage(table));
  // The segments of one group commit go together, since their rows lie side by side.
  std::map<FlushKey, std::vector<SegmentEntry>> by_flush;
  for (const SegmentEntry& segment : directory->entries()) {
    if (segment.Has(SegmentEntry::kCopiesTail) &&
        OutcomeOf(segment.created.xid) == Outcome::kCommitted) {
      by_flush[{segment.created.xid, segment.created.cid}].push_back(segment);
    }
  }
  for (const auto& [flush, segments] : by_flush) EvictRowsOf(table, segments);
  // This transaction may have changed the columns, and a burial would outlast its rollback.
  if (CheckRelationLockedByMe(table, AccessExclusiveLock, false)) return;
  for (const auto& [flush, ids] : flushes) BuryRowsOf(table, {flush.first, flush.second}, ids);
}

}  // namespace columnar
