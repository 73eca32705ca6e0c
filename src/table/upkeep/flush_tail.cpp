#include "pg/fault_point.h"
#include "storage/inserters.h"
#include "storage/tail.h"
#include "table/maintenance.h"
#include "table/row_record.h"
#include "table/table_reader.h"
#include "table/upkeep/claims.h"
#include "table/write/sorted_batch.h"
#include "table/write/write_buffers.h"

namespace columnar {
namespace {

// Stamps the rows first, and then copies those that have its stamp. So two of these can run at
// once.
class TailFlush {
 public:
  TailFlush(Relation table, Snapshot snapshot, const RewriteRequest& request)
      : table_(table),
        snapshot_(snapshot),
        request_(request),
        options_(OptionsOf(table)),
        stamp_(MaintenanceStamp()),
        reader_(table, snapshot, TableReader::Purpose::kUpkeep) {
    reader_.Reset(rows_);
  }

  MergeResult Run() {
    const TimestampTz start = GetCurrentTimestamp();
    const RowId end = ReadMetapage(table_).next_row_id;
    const bool leaves_rows = ClaimRows({0, end});
    pg::FaultPoint("merge_stamped");
    const auto most_bytes = static_cast<size_t>(
        std::min(write_buffer_kilobytes * int64_t{1024}, options_.compaction_goal_bytes));
    for (auto range = reader_.TailRangeFrom(0); range; range = reader_.TailRangeFrom(range->end)) {
      ReadRows(*range);
      if (rows_.MemoryBytes() > most_bytes) WriteRows();
    }
    WriteRows();
    pg::FaultPoint("merge_written");
    // A writer dates the tail if it finds no date, so that goes before the look for newer rows.
    UpdateMetapage(table_, [](Metapage& meta) { meta.tail_since = 0; });
    if (leaves_rows || TailCursor(table_, {end, kNoRowId}).Next()) {
      UpdateMetapage(table_, [&](Metapage& meta) { meta.tail_since = start; });
    }
    return result_;
  }

 private:
  // The deleted rows too: whoever sees this flush sees them as deleted. Returns whether rows are
  // left for the next one.
  bool ClaimRows(IdRange range) {
    bool leaves_rows = false;
    ReviseTail(table_, range, [&](RowId, TailStamps& stamps) {
      if (Stands(stamps.moved)) return true;
      if (Sees(snapshot_, stamps.inserted)) {
        stamps.moved = stamp_;
      } else {
        leaves_rows |= Stands(stamps.inserted);
      }
      return true;
    });
    return leaves_rows;
  }

  void ReadRows(IdRange range) {
    const std::vector<bool> all_columns;
    reader_.VisitTail(range, [&](const RowVersion& version, std::string_view record, Stamp moved) {
      if (moved != stamp_) return;
      pg::Call([&] { DecodeRecord(record, RelationGetDescr(table_), all_columns, rows_.columns); });
      rows_.ids.push_back(version.id);
      inserters_.push_back(version.inserted.OriginalXid());
    });
  }

  // Unless the rows have only one, which it returns.
  TransactionId RecordInserters() {
    if (std::ranges::adjacent_find(inserters_, std::not_equal_to()) == inserters_.end()) {
      return inserters_.front();
    }
    InserterLog log(table_);
    for (size_t row = 0; row < inserters_.size(); ++row) {
      log.Add({rows_.ids[row], rows_.ids[row] + 1}, inserters_[row]);
    }
    log.Write();
    return InvalidTransactionId;
  }

  void WriteRows() {
    if (rows_.rows() == 0) return;
    const TransactionId inserter = RecordInserters();
    const SortedBatch sorted(table_, options_, rows_, request_.sparse, request_.border);
    for (const SortedBatch::Run& run : sorted.runs()) {
      SegmentEntry segment = sorted.Write(table_, rows_, run, SegmentBuilder::Role::kFinal);
      segment.inserter = inserter;
      segment.flags |= SegmentEntry::kCopiesTail;
      PublishCopy(table_, segment, stamp_);
      result_.output_segments += 1;
      result_.rows_written += segment.rows;
      result_.bytes_written += segment.stored_bytes;
      if (request_.progress) request_.progress(result_.rows_written);
    }
    reader_.Reset(rows_);
    inserters_.clear();
  }

  Relation table_;
  Snapshot snapshot_;
  const RewriteRequest& request_;
  const TableOptions options_;
  const Stamp stamp_;
  const TableReader reader_;
  RowBatch rows_;
  std::vector<TransactionId> inserters_;
  MergeResult result_;
};

}  // namespace

MergeResult FlushTail(Relation table, Snapshot snapshot, const RewriteRequest& request) {
  COLUMNAR_ASSERT(IsMVCCSnapshot(snapshot));
  COLUMNAR_ASSERT(CheckRelationLockedByMe(table, RowExclusiveLock, true));
  const MergeResult result = TailFlush(table, snapshot, request).Run();
  pg::Call([] { CommandCounterIncrement(); });
  return result;
}

}  // namespace columnar
