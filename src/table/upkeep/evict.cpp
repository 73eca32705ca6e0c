#include "table/upkeep/evict.h"

#include "pg/fault_point.h"
#include "storage/ledger.h"
#include "storage/tail.h"
#include "storage/visibility.h"
#include "table/maintenance.h"
#include "table/read/segment_cache.h"

namespace columnar {
namespace {

// Most snapshots are gone in a moment, and need no ledger. One is old if it has outlasted a group
// commit, or all the wait for one.
bool IsHeldByOldSnapshot(Relation table, const Directory& directory) {
  constexpr int64_t kLongestWait = 2 * USECS_PER_SEC;
  const TimestampTz long_ago =
      GetCurrentTimestamp() - std::min(kLongestWait, OptionsOf(table).group_commit_interval_us);
  if (std::ranges::any_of(directory.entries(), [&](const SegmentEntry& segment) {
        return segment.Has(SegmentEntry::kCopiesTail) && segment.written_at <= long_ago;
      })) {
    return true;
  }
  TailCursor rows(table, kAllRowIds);
  const std::optional<TailRow> oldest = rows.Next();
  return oldest && TransactionIdFollowsOrEquals(oldest->stamps.inserted.xid,
                                                CopyRule::ForEverybody(table).horizon());
}

// The rows that the group commit found deleted are not in the segment, and stay in the tail.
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

}  // namespace

void EvictCopiedRows(Relation table) {
  COLUMNAR_ASSERT(MaintenanceLock::IsInScope(MaintenanceLock::Kind::kReclaim));
  const auto directory = Directory::Of(table, ReadMetapage(table));
  if (!IsHeldByOldSnapshot(table, *directory)) return;
  // The segments of one group commit go together, since their rows lie side by side.
  std::map<std::pair<TransactionId, CommandId>, std::vector<SegmentEntry>> by_flush;
  for (const SegmentEntry& segment : directory->entries()) {
    if (segment.Has(SegmentEntry::kCopiesTail) &&
        OutcomeOf(segment.created.xid) == Outcome::kCommitted) {
      by_flush[{segment.created.xid, segment.created.cid}].push_back(segment);
    }
  }
  for (const auto& [flush, segments] : by_flush) EvictRowsOf(table, segments);
}

}  // namespace columnar
