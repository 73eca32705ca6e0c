#include <map>
#include <numeric>
#include <unordered_set>

#include "pg/fault_point.h"
#include "segment/row_sorter.h"
#include "segment/segment_reader.h"
#include "storage/inserters.h"
#include "table/maintenance.h"
#include "table/read/segment_cache.h"
#include "table/upkeep/claims.h"
#include "table/upkeep/sorted_run.h"
#include "table/upkeep/window_census.h"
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

// First sorts the segments that are out of order or span windows into runs, and then merges the
// runs of each pack of windows. It claims its inputs last, so that retention need not wait for it.
class TableMerge {
 public:
  TableMerge(Relation table, Snapshot snapshot, const MergeRequest& request)
      : table_(table),
        request_(request),
        options_(OptionsOf(table)),
        spec_(SpecOf(table, options_)),
        windows_(table, options_),
        stamp_(MaintenanceStamp()),
        reader_(table, snapshot, TableReader::Purpose::kUpkeep),
        packing_(request.border) {
    reader_.Reset(unsorted_);
  }

  MergeResult Run() {
    const std::vector<SegmentEntry> inputs = ChooseInputs();
    for (const SegmentEntry& segment : inputs) {
      pg::CheckForInterrupts();
      CountRowsByWindow(reader_, segment, windows_, [&](int64_t window, uint32_t rows) {
        packing_.Add(window, WeightOf(segment) * rows / segment.rows);
      });
    }
    packing_.Pack(request_.sparse);
    for (const SegmentEntry& segment : inputs) TakeSegment(segment);
    SortIntoRuns(true);
    for (auto& [pack, runs] : runs_) MergePack(runs);
    pg::FaultPoint("merge_written");
    const TransactionId inserter = RecordInserters();
    const bool has_inputs = std::ranges::all_of(replaced_, [&](const SegmentEntry& segment) {
      pg::CheckForInterrupts();
      return segment.IsFragment() || Claim(segment);
    });
    if (!has_inputs) {
      for (const SegmentEntry& segment : replaced_) ReleaseSegment(table_, segment.id, stamp_);
      return {};
    }
    result_.input_segments = replaced_.size();
    for (SegmentEntry& segment : outputs_) {
      pg::CheckForInterrupts();
      segment.inserter = inserter;
      segment.level = request_.level.value_or(segment.level);
      PublishCopy(table_, segment, stamp_);
      result_.output_segments += 1;
      result_.bytes_written += segment.stored_bytes;
    }
    pg::FaultPoint("merge_stamped");
    return result_;
  }

 private:
  bool Claim(const SegmentEntry& segment) {
    return ClaimSegment(table_, segment.id, stamp_, Removal::kReplace);
  }

  // Unless the inputs have only one, which it returns.
  TransactionId RecordInserters() {
    if (std::ranges::adjacent_find(replaced_, std::not_equal_to(), &SegmentEntry::SoleInserter) ==
        replaced_.end()) {
      return replaced_.empty() ? InvalidTransactionId : replaced_.front().SoleInserter();
    }
    InserterLog log(table_);
    for (const SegmentEntry& segment : replaced_) {
      if (!TransactionIdIsNormal(segment.SoleInserter())) continue;
      VisitIdsOf(table_, segment, [&](IdRange ids) { log.Add(ids, segment.SoleInserter()); });
    }
    log.Write();
    return InvalidTransactionId;
  }

  // Fragments are claimed at once, or the next group commit would take them from every long merge.
  std::vector<SegmentEntry> ChooseInputs() {
    const std::unordered_set<uint64_t> wanted(request_.segment_ids.begin(),
                                              request_.segment_ids.end());
    std::vector<SegmentEntry> inputs;
    for (const SegmentEntry& segment : reader_.segments()) {
      pg::CheckForInterrupts();
      if (wanted.contains(segment.id) &&
          (segment.IsFragment() ? Claim(segment) : CanRemove(segment, stamp_))) {
        inputs.push_back(segment);
      }
    }
    return inputs;
  }

  void TakeSegment(const SegmentEntry& segment) {
    pg::CheckForInterrupts();
    const std::optional<int64_t> window = windows_.NumberOf(segment);
    if (window && reader_.Open(segment)->sort_keys() == spec_.sort_keys) {
      runs_[packing_.PackOf(*window)].push_back({segment});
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
    replaced_.push_back(segment);
  }

  void SortIfFull() {
    if (unsorted_.MemoryBytes() > static_cast<size_t>(write_buffer_kilobytes) * 1024)
      SortIntoRuns(false);
  }

  void SortIntoRuns(bool is_last) {
    if (unsorted_.rows() > 0) {
      const SortedBatch sorted(table_, options_, unsorted_, packing_);
      const bool is_within_goal =
          unsorted_.MemoryBytes() <= static_cast<uint64_t>(options_.compaction_goal_bytes);
      for (const SortedBatch::Run& run : sorted.runs()) {
        const bool is_final = is_last && is_within_goal && !runs_.contains(run.pack);
        SegmentEntry segment =
            sorted.Write(table_, unsorted_, run, is_final ? Role::kFinal : Role::kScratch);
        segment.level = unsorted_level_;
        segment.rewritten_rows =
            static_cast<uint64_t>(unsorted_rewrites_ * segment.rows / unsorted_.rows());
        Report(is_final ? segment.rows : 0);
        if (is_final) {
          outputs_.push_back(segment);
        } else {
          runs_[run.pack].push_back({segment, true});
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

  void MergePack(std::vector<SortedRun>& runs) {
    if (WouldOnlyCopy(runs)) return ReleaseSegment(table_, runs[0].segment.id, stamp_);
    for (std::span<const SortedRun> group = NextGroup(runs); group.size() < runs.size();
         group = NextGroup(runs)) {
      const std::vector<SegmentEntry> merged = MergeGroup(group, Role::kScratch, UINT64_MAX);
      runs.erase(runs.begin(), runs.begin() + static_cast<ptrdiff_t>(group.size()));
      for (const SegmentEntry& segment : merged) runs.push_back({segment, true});
    }
    for (const SegmentEntry& segment :
         MergeGroup(runs, Role::kFinal, options_.compaction_goal_bytes)) {
      outputs_.push_back(segment);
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
        replaced_.push_back(run.segment);
      }
    }
    for (SegmentEntry& segment : merged) {
      segment.level = level;
      segment.rewritten_rows = static_cast<uint64_t>(rewrites * segment.rows / rows);
    }
    return merged;
  }

  void Report(uint32_t rows) {
    result_.rows_written += rows;
    if (request_.progress) request_.progress(result_.rows_written);
  }

  Relation table_;
  const MergeRequest& request_;
  const TableOptions options_;
  const SegmentSpec spec_;
  const TimeWindows windows_;
  const Stamp stamp_;
  const TableReader reader_;

  WindowPacking packing_;
  RowBatch unsorted_;
  uint16_t unsorted_level_ = 0;
  double unsorted_rewrites_ = 0;
  std::map<size_t, std::vector<SortedRun>> runs_;  // by pack
  std::vector<SegmentEntry> replaced_;
  std::vector<SegmentEntry> outputs_;
  MergeResult result_;
};

}  // namespace

MergeResult Merge(Relation table, Snapshot snapshot, const MergeRequest& request) {
  COLUMNAR_ASSERT(IsMVCCSnapshot(snapshot));
  COLUMNAR_ASSERT(CheckRelationLockedByMe(table, RowExclusiveLock, true));
  const MergeResult result = TableMerge(table, snapshot, request).Run();
  pg::Call([] { CommandCounterIncrement(); });
  return result;
}

}  // namespace columnar
