#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "executor/compile/compiler.h"
#include "executor/scan/block_batch.h"
#include "executor/scan/scan_plan.h"
#include "executor/scan/shared_scan.h"
#include "executor/scan/shielded_search.h"
#include "index/index_filter.h"

namespace columnar {

struct BlockPlace {
  static constexpr uint32_t kTail = UINT32_MAX;

  uint32_t segment = kTail;  // a place in BlockScan::segments()
  uint32_t block = 0;
  IdRange tail_ids;
};

// What a segment's directory entry tells of its time column.
class SegmentZones final : public ZoneSource {
 public:
  SegmentZones(const SegmentEntry& entry, Relation table, const BlockBatch& batch)
      : entry_(entry), table_(table), batch_(batch) {}

  std::optional<Zone> ZoneOf(InputId input) override;

 private:
  const SegmentEntry& entry_;
  Relation table_;
  const BlockBatch& batch_;
};

// A block, or a stretch of the tail, with the visible rows that statistics and indexes have left.
struct SelectedBlock {
  std::shared_ptr<SegmentReader> segment;  // null for the tail
  uint32_t number = 0;
  RowBatch tail;
  Selection selection;
  Selection deleted;
  std::vector<int> open_quals;  // places of those that the rows must still pass, in order
};

// The part that every mode of a scan shares: claims blocks, skips those that it can, and selects
// the visible rows that pass the batch quals. It counts every row but those that it selects.
class BlockScan {
 public:
  BlockScan(PlanState* node, Relation table, const ScanPlan& plan, ScanCounters& counters);

  // Begins a pass over the table, with the current parameters. `shared` is null unless the scan is
  // parallel. Expressions that were compiled before are now invalid.
  void Start(SharedScan* shared);

  // Goes on with the pass under the current settings. This too makes compiled expressions invalid.
  void Recompile();

  // Skips the blocks that this judges never true, for the rest of the pass.
  void AddHint(PredicatePtr hint);

  BlockBatch& batch() { return batch_; }
  Compiler& compiler() { return compiler_; }
  ScanCounters& counters() { return counters_; }
  const std::vector<SegmentEntry>& segments() const { return reader_.segments(); }
  SegmentZones ZonesOf(uint32_t segment) const { return {segments()[segment], table_, batch_}; }
  uint64_t blocks() const { return first_blocks_.back(); }

  // Claims the next block, in storage order unless the scan is shared. Do not mix it with the three
  // that follow.
  std::optional<BlockPlace> ClaimNext();
  // Whether no row of the segment can pass. Unless the scan is shared, ask only once.
  bool SkipSegment(uint32_t segment);
  bool Claim(uint32_t segment, uint32_t block);
  std::optional<BlockPlace> ClaimTail();

  // Moves the batch to a block, without reading a segment's.
  void MoveTo(const BlockPlace& place);
  // Sets the batch's selection, and returns whether it holds a row.
  bool Filter();
  // The same without running the quals, which is left to whoever it is then handed to.
  bool Preselect();
  void HandOver(SelectedBlock& block);
  // Orders the current block's first row among the rows with equal sort keys by their arrival.
  int64_t ArrivalOfBlock() const;

  // Once every block has been handed over.
  void CloseSegments() { open_segments_.clear(); }

  // Tells the workload's limits and PostgreSQL's statistics what has been read since last time.
  void Report();

 private:
  struct Qual {
    PredicatePtr predicate;  // null if it cannot be judged or run on batches
    int place = -1;
    bool runs_on_batches = false;
    bool may_go_first = false;
    int place_for_index = -1;
    ShieldedSearch* shielded = nullptr;  // how an index answers it after a policy
    bool wants_bloom_filter = false;     // in the current block
    bool is_proven = false;              // likewise
  };
  struct OpenSegment {
    std::shared_ptr<SegmentReader> reader;
    std::shared_ptr<const DeletedRows> deleted;
    bool was_searched = false;
    std::unique_ptr<SegmentSearch> search;
  };

  void CompileQuals();
  std::optional<BlockPlace> ClaimInSegments();
  OpenSegment& Open(uint32_t segment);
  bool SelectInSegment();
  bool PassesZoneMaps();
  bool PassesBloomFilters();
  // Selects the index's candidates, unless no index has an answer.
  bool SelectByIndex(uint32_t first_row);
  // Those before `end`, which are then proven.
  void RunQuals(size_t end);

  PlanState* node_;
  Relation table_;
  const ScanPlan& plan_;
  ScanCounters& counters_;
  TableReader reader_;
  std::vector<uint64_t> first_blocks_;  // of each segment, and then the number of all blocks
  std::vector<bool> used_columns_;
  BlockBatch batch_;
  Compiler compiler_;
  std::vector<Qual> quals_;
  std::map<int, ShieldedSearch> shielded_;  // by the qual's place
  size_t quals_until_shielded_ = 0;
  std::unique_ptr<IndexFilter> index_;
  std::map<uint32_t, OpenSegment> open_segments_;  // after index_, which its searches need

  SharedScan* shared_ = nullptr;
  std::atomic<uint64_t> own_tail_cursor_ = 0;
  BlockPlace next_;
  uint32_t claimed_until_ = 0;
  bool is_helping_ = false;  // with the segments that other processes have begun
  BlockPlace place_;
  OpenSegment* segment_ = nullptr;
  RowBatch tail_;
  uint32_t deleted_in_tail_ = 0;
  RowSet candidates_;
  uint64_t unreported_rows_ = 0;
  uint64_t reported_bytes_;
};

// Whether any part of the plan reads each of the table's columns. May raise PostgreSQL errors.
Bitmapset* AttributesUsedBy(const ScanPlan& plan, const Plan* node, TupleDesc table);

}  // namespace columnar
