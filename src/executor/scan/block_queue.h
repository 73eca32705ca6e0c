#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/expression_shapes.h"
#include "executor/scan/block_scan.h"
#include "vector/ranking.h"

namespace columnar {

struct QueuedBlock {
  int64_t least_rank = Ranking::kFirst;  // no row of it has a lower one
  BlockPlace place;
  bool is_whole_segment = false;
  // Once it has been filtered: the rows that passed and are yet to be returned.
  std::unique_ptr<RowSet> waiting;
};

// Claims a table's blocks in the order of the best value of the plan's first sort key that each may
// hold. A segment is not opened until its turn.
class BlockQueue {
 public:
  BlockQueue(BlockScan& scan, const ScanPlan& plan);

  // The next block, unless all that remain rank above `cutoff`. Moves the scan's batch.
  std::optional<QueuedBlock> Pop(int64_t cutoff);
  // Takes back a block that Pop gave.
  void Push(QueuedBlock block);
  bool empty() const { return tail_is_claimed_ && heap_.empty(); }

  bool descending() const { return order_ == PhysicalOrder::kDescending; }
  // Ranks the selected rows of the scan's batch, and returns the least rank.
  int64_t RankSelection();
  const Buffer<int64_t>& ranks() const { return ranks_; }

 private:
  void PushBlocksOf(uint32_t segment);

  BlockScan& scan_;
  PhysicalOrder order_;
  ExpressionPtr key_;
  Ranking ranking_;
  Buffer<int64_t> ranks_;
  std::vector<QueuedBlock> heap_;
  bool tail_is_claimed_ = false;
};

}  // namespace columnar
