#include "table/upkeep/merge.h"

#include <map>
#include <numeric>
#include <unordered_set>

#include "pg/fault_point.h"
#include "segment/row_sorter.h"
#include "segment/segment_reader.h"
#include "storage/tail.h"
#include "table/maintenance.h"
#include "table/row_record.h"
#include "table/upkeep/sorted_run.h"
#include "table/write/sorted_batch.h"
#include "table/write/write_buffers.h"

namespace columnar {
namespace {

using Role = SegmentBuilder::Role;

// A merge holds a decoded block of each run. More runs than fit are merged in several passes.
constexpr uint64_t kMergeMemoryBytes = uint64_t{160} << 20;
constexpr uint64_t kBytesPerOpenRun = uint64_t{64} << 10;

uint64_t MemoryFor(const SortedRun& run) {
  const SegmentEntry& segment = run.segment;
  return kBytesPerOpenRun +
         (segment.raw_bytes + uint64_t{segment.rows} * sizeof(RowId)) / segment.blocks;
}

// First sorts the tail and the segments that are out of order or span windows into runs, and then
// merges the runs of each window.
class TableMerge {
 public:
  TableMerge(Relation table, Snapshot snapshot, const MergeRequest& request)
      : table_(table),
        snapshot_(snapshot),
        request_(request),
        options_(OptionsOf(table)),
        spec_(SpecOf(table, options_)),
        windows_(table, options_),
        stamp_(MaintenanceStamp()),
        reader_(table, snapshot, TableReader::Purpose::kUpkeep) {
    reader_.Reset(unsorted_);
  }

  MergeResult Run() {
    const std::unordered_set<uint64_t> wanted(request_.segment_ids.begin(),
                                              request_.segment_ids.end());
    for (const SegmentEntry& segment : reader_.segments()) {
      if (wanted.contains(segment.id) && CanRemove(segment, stamp_)) TakeSegment(segment);
    }
    if (request_.tail) TakeTail();
    SortIntoRuns(true);
    for (auto& [window, runs] : runs_) MergeWindow(runs);
    pg::FaultPoint("merge_written");
    if (request_.tail) StampTail();
    pg::FaultPoint("merge_stamped");
    return result_;
  }

 private:
  void TakeSegment(const SegmentEntry& segment) {
    const std::optional<int64_t> window = windows_.NumberOf(segment);
    if (window && reader_.Open(segment)->sort_keys() == spec_.sort_keys) {
      runs_[*window].push_back({segment});
      return;
    }
    unsorted_level_ = std::max<uint16_t>(unsorted_level_, segment.level + 1);
    SegmentRows rows(reader_, {segment});
    std::vector<uint32_t> all_rows(kBlockRows);
    std::iota(all_rows.begin(), all_rows.end(), 0);
    for (RowBatch block; rows.NextBlock(block);) {
      if (block.rows() == 0) continue;
      for (uint32_t column = 0; column < block.columns.size(); ++column) {
        rows.ReadColumn(column, block);
        AppendRows(block.columns[column], std::span(all_rows).first(block.rows()),
                   unsorted_.columns[column]);
      }
      unsorted_.ids.append(block.ids.data(), block.rows());
      unsorted_rewrites_ +=
          block.rows() * (1 + static_cast<double>(segment.rewritten_rows) / segment.rows);
      SortIfFull();
    }
    Retire(segment);
  }

  void TakeTail() {
    const std::vector<bool> all_columns;
    for (auto range = reader_.TailRangeFrom(0); range; range = reader_.TailRangeFrom(range->end)) {
      reader_.VisitTail(
          *range, [&](const RowVersion& version, std::string_view record, bool is_moved) {
            if (is_moved) return;
            pg::Call([&] {
              DecodeRecord(record, RelationGetDescr(table_), all_columns, unsorted_.columns);
            });
            unsorted_.ids.push_back(version.id);
            ++result_.tail_rows;
          });
      tail_end_ = range->end;
      SortIfFull();
    }
  }

  // The deleted rows too: whoever sees this merge sees them as deleted.
  void StampTail() {
    ReviseTail(table_, {0, tail_end_}, [&](RowId, TailStamps& stamps) {
      if (Sees(snapshot_, stamps.inserted) && !Stands(stamps.moved)) stamps.moved = stamp_;
      return true;
    });
  }

  void SortIfFull() {
    if (unsorted_.MemoryBytes() > static_cast<size_t>(write_buffer_kilobytes) * 1024)
      SortIntoRuns(false);
  }

  void SortIntoRuns(bool is_last) {
    if (unsorted_.rows() > 0) {
      const SortedBatch sorted(table_, options_, unsorted_, SIZE_MAX);
      const bool is_within_goal =
          unsorted_.MemoryBytes() <= static_cast<uint64_t>(options_.compaction_goal_bytes);
      for (const SortedBatch::Run& run : sorted.runs()) {
        const bool is_final = is_last && is_within_goal && !runs_.contains(run.window);
        SegmentEntry segment =
            sorted.Write(table_, unsorted_, run, is_final ? Role::kFinal : Role::kScratch);
        segment.level = unsorted_level_;
        segment.rewritten_rows =
            static_cast<uint64_t>(unsorted_rewrites_ * segment.rows / unsorted_.rows());
        Report(is_final ? segment.rows : 0);
        if (is_final) {
          Publish(segment);
        } else {
          runs_[run.window].push_back({segment, true});
        }
      }
    }
    unsorted_rewrites_ = 0;
    if (is_last) unsorted_ = {};
    reader_.Reset(unsorted_);
  }

  bool WouldOnlyCopy(const std::vector<SortedRun>& runs) const {
    if (runs.size() != 1 || runs[0].is_scratch) return false;
    const SegmentEntry& segment = runs[0].segment;
    if (reader_.DeletedIn(segment) || !HasSameLayout(reader_.Open(segment)->spec(), spec_))
      return false;
    SegmentRows rows(reader_, runs[0]);
    RowBatch block;
    return rows.NextBlock(block) && rows.IsBlockClean();
  }

  void MergeWindow(std::vector<SortedRun>& runs) {
    if (WouldOnlyCopy(runs)) return;
    for (std::span<const SortedRun> group = NextGroup(runs); group.size() < runs.size();
         group = NextGroup(runs)) {
      const std::vector<SegmentEntry> merged = MergeGroup(group, Role::kScratch, UINT64_MAX);
      runs.erase(runs.begin(), runs.begin() + static_cast<ptrdiff_t>(group.size()));
      for (const SegmentEntry& segment : merged) runs.push_back({segment, true});
    }
    for (const SegmentEntry& segment :
         MergeGroup(runs, Role::kFinal, options_.compaction_goal_bytes)) {
      Publish(segment);
    }
  }

  // As many of the first runs as fit in memory.
  static std::span<const SortedRun> NextGroup(std::span<const SortedRun> runs) {
    size_t count = 0;
    for (uint64_t bytes = 0; count < runs.size(); ++count) {
      bytes += MemoryFor(runs[count]);
      if (count >= 2 && bytes > kMergeMemoryBytes) break;
    }
    return runs.first(count);
  }

  std::vector<SegmentEntry> MergeGroup(std::span<const SortedRun> runs, Role role,
                                       uint64_t goal_bytes) {
    std::vector<SegmentEntry> merged =
        MergeRuns(reader_, options_, runs, role, goal_bytes,
                  [&](uint32_t rows) { Report(role == Role::kFinal ? rows : 0); });
    uint16_t level = 0;
    double rows = 0;
    double rewrites = 0;
    for (const SortedRun& run : runs) {
      level = std::max<uint16_t>(level, run.segment.level + (run.is_scratch ? 0 : 1));
      rows += run.segment.rows;
      rewrites +=
          static_cast<double>(run.segment.rewritten_rows + (run.is_scratch ? 0 : run.segment.rows));
      if (run.is_scratch) {
        DropBlob(table_, run.segment.id);
      } else {
        Retire(run.segment);
      }
    }
    for (SegmentEntry& segment : merged) {
      segment.level = level;
      segment.rewritten_rows = static_cast<uint64_t>(rewrites * segment.rows / rows);
    }
    return merged;
  }

  void Publish(SegmentEntry segment) {
    segment.created = stamp_;
    segment.flags |= SegmentEntry::kCompacted;
    PutSegmentEntry(table_, segment);
    result_.output_segments += 1;
    result_.bytes_written += segment.stored_bytes;
  }

  void Retire(SegmentEntry segment) {
    segment.removed = stamp_;
    segment.flags &= ~SegmentEntry::kExpired;
    PutSegmentEntry(table_, segment);
    result_.input_segments += 1;
  }

  void Report(uint32_t rows) {
    result_.rows_written += rows;
    if (request_.progress) request_.progress(result_.rows_written);
  }

  Relation table_;
  Snapshot snapshot_;
  const MergeRequest& request_;
  const TableOptions options_;
  const SegmentSpec spec_;
  const TimeWindows windows_;
  const Stamp stamp_;
  const TableReader reader_;

  RowBatch unsorted_;
  uint16_t unsorted_level_ = 0;
  double unsorted_rewrites_ = 0;
  RowId tail_end_ = 0;
  std::map<int64_t, std::vector<SortedRun>> runs_;
  MergeResult result_;
};

}  // namespace

Stamp MaintenanceStamp() {
  return pg::Call([] { return Stamp{GetCurrentTransactionId(), GetCurrentCommandId(true)}; });
}

bool CanRemove(const SegmentEntry& segment, Stamp stamp) {
  if (Stands(segment.removed)) return false;
  // CopyRule goes by the order of xids, so it must not take this for done before the last one.
  return !segment.Has(SegmentEntry::kCompacted) ||
         TransactionIdPrecedesOrEquals(segment.created.xid, stamp.xid);
}

MergeResult Merge(Relation table, Snapshot snapshot, const MergeRequest& request) {
  const MergeResult result = TableMerge(table, snapshot, request).Run();
  pg::Call([] { CommandCounterIncrement(); });
  return result;
}

}  // namespace columnar
