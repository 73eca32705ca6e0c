#include "executor/scan/block_queue.h"

#include <algorithm>
#include <utility>

#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {
namespace {

const SortGroupClause* FirstSortClause(const ScanPlan& plan) {
  return linitial_node(SortGroupClause, plan.sort_clauses);
}

constexpr auto kRanksLater = [](const QueuedBlock& a, const QueuedBlock& b) {
  return a.least_rank > b.least_rank;
};

}  // namespace

BlockQueue::BlockQueue(BlockScan& scan, const ScanPlan& plan)
    : scan_(scan),
      order_(pg::Call([&] {
        return PhysicalOrderOf(ExprAt(plan.sort_keys, 0), FirstSortClause(plan)->sortop);
      })),
      key_(scan.compiler().BranchValue(ExprAt(plan.sort_keys, 0))),
      ranking_(ColumnTypeOf(ExprAt(plan.sort_keys, 0)).kind, descending(),
               FirstSortClause(plan)->nulls_first) {
  for (uint32_t segment = 0; segment < scan.segments().size(); ++segment) {
    SegmentZones zones = scan.ZonesOf(segment);
    Push({ranking_.LeastIn(key_->ZoneOf(zones)), {segment, 0, {}}, true, nullptr});
  }
}

std::optional<QueuedBlock> BlockQueue::Pop(int64_t cutoff) {
  // Nothing is known of the tail, so it comes first.
  if (!tail_is_claimed_) {
    if (const auto place = scan_.ClaimTail()) return {{Ranking::kFirst, *place, false, nullptr}};
    tail_is_claimed_ = true;
  }
  while (!heap_.empty() && heap_.front().least_rank <= cutoff) {
    std::pop_heap(heap_.begin(), heap_.end(), kRanksLater);
    QueuedBlock block = std::move(heap_.back());
    heap_.pop_back();
    if (block.is_whole_segment) {
      PushBlocksOf(block.place.segment);
    } else if (block.waiting || scan_.Claim(block.place.segment, block.place.block)) {
      return block;
    }
  }
  return std::nullopt;
}

void BlockQueue::Push(QueuedBlock block) {
  heap_.push_back(std::move(block));
  std::push_heap(heap_.begin(), heap_.end(), kRanksLater);
}

void BlockQueue::PushBlocksOf(uint32_t segment) {
  if (scan_.SkipSegment(segment)) return;
  for (BlockPlace place{segment, 0, {}}; place.block < scan_.segments()[segment].blocks;
       ++place.block) {
    scan_.MoveTo(place);
    Push({ranking_.LeastIn(key_->ZoneOf(scan_.batch())), place, false, nullptr});
  }
}

int64_t BlockQueue::RankSelection() {
  BlockBatch& batch = scan_.batch();
  return ranking_.Rank(key_->Evaluate(batch, batch.selection()), batch.selection(), ranks_);
}

}  // namespace columnar
