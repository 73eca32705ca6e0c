#include "storage/blob_store.h"
#include "storage/row_marks.h"
#include "storage/tail.h"
#include "table/maintenance.h"
#include "table/table_reader.h"

namespace columnar {
namespace {

bool HasGarbageOutsideTail(Relation table) {
  const auto directory = Directory::Of(table, ReadMetapage(table));
  for (const SegmentEntry& segment : directory->entries()) {
    if (segment.removed.IsSet() || !Stands(segment.created) || segment.HasLedger() ||
        segment.Has(SegmentEntry::kCopiesTail)) {
      return true;
    }
  }
  if (ListBlobs(table).size() > directory->entries().size()) return true;
  MarkCursor marks(table, kAllRowIds);
  while (const auto mark = marks.Next()) {
    if (mark->deleted().xid != FrozenTransactionId) return true;
  }
  return false;
}

bool HasGarbageInTail(Relation table) {
  TailCursor rows(table, kAllRowIds);
  while (const auto row = rows.Next()) {
    if (row->stamps.moved.IsSet() || !Stands(row->stamps.inserted)) return true;
  }
  return false;
}

TableSummary SummarizeSegments(const TableReader& reader) {
  TableSummary summary;
  for (const SegmentEntry& segment : reader.segments()) {
    pg::CheckForInterrupts();
    const auto deleted = reader.DeletedIn(segment);
    summary.segments.push_back({segment, deleted ? deleted->count : 0});
  }
  summary.tail_since = TailSince(reader.table());
  summary.has_garbage = HasGarbageOutsideTail(reader.table());
  return summary;
}

}  // namespace

uint64_t TableSummary::LiveRows() const {
  uint64_t rows = tail_rows;
  for (const Segment& segment : segments) rows += segment.entry.rows - segment.deleted_rows;
  return rows;
}

TimestampTz TailSince(Relation table) {
  const TimestampTz since = ReadMetapage(table).tail_since;
  // Version 1 did not date the tail, and a group commit that is rolled back leaves it undated.
  return since != 0 ? since : PgStartTime;
}

TableSummary Summarize(Relation table, Snapshot snapshot) {
  const TableReader reader(table, snapshot, TableReader::Purpose::kUpkeep);
  TableSummary summary = SummarizeSegments(reader);
  for (auto range = reader.TailRangeFrom(0); range; range = reader.TailRangeFrom(range->end)) {
    summary.tail_deleted_rows +=
        reader.VisitTail(*range, [&](const RowVersion&, std::string_view record, Stamp) {
          summary.tail_rows += 1;
          summary.tail_bytes += record.size();
        });
  }
  summary.has_garbage = summary.has_garbage || HasGarbageInTail(table);
  return summary;
}

TableSummary SummarizeRoughly(Relation table, Snapshot snapshot) {
  const TailBacklog tail = EstimateTailBacklog(table);
  if (tail.rows < kMaxTailRangeRows ||
      2 * tail.bytes >= static_cast<double>(OptionsOf(table).group_commit_bytes)) {
    return Summarize(table, snapshot);
  }
  TableSummary summary = SummarizeSegments({table, snapshot, TableReader::Purpose::kUpkeep});
  summary.tail_rows = static_cast<uint64_t>(tail.rows);
  summary.tail_bytes = static_cast<uint64_t>(tail.bytes);
  return summary;
}

}  // namespace columnar
