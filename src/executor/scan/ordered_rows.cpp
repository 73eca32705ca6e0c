// ScanMode::kOrdered. Rows are returned in rounds of growing size. A round reads only the filter's
// columns and the first sort key until it knows its cutoff, then reads the rest for the rows within
// the cutoff, and has PostgreSQL sort those.

#include <algorithm>
#include <utility>
#include <vector>

#include "executor/scan/block_queue.h"
#include "executor/scan/row_sort.h"
#include "executor/scan/row_source.h"

namespace columnar {
namespace {

// Blocks that straddle a cutoff are read again, so rounds grow fast.
constexpr size_t kRoundGrowth = 8;

class OrderedRows final : public RowSource {
 public:
  OrderedRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output, bool may_go_back)
      : scan_(scan),
        selection_(scan.batch().selection()),
        may_go_back_(may_go_back),
        sorts_at_once_(may_go_back || plan.sorts_at_once),
        bound_(plan.never_more ? plan.expected_rows : 0),
        queue_(scan, plan),
        sort_(scan, plan, output, queue_.descending()),
        round_rows_(std::max(plan.expected_rows, 1)) {}

  bool Next(ScanDirection direction) override {
    if (may_go_back_) {
      if (!sort_.is_open()) RunRound();
      if (!sort_.Fetch(ScanDirectionIsForward(direction))) return false;
    } else {
      if (bound_ > 0 && returned_++ >= bound_) return false;
      while (!sort_.is_open() || !sort_.Fetch(true)) {
        sort_.Close();
        if (queue_.empty()) return false;
        RunRound();
      }
    }
    sort_.RestoreFetched();
    return true;
  }

  void Close() override { sort_.Close(); }

 private:
  using Blocks = std::vector<QueuedBlock>;

  void RunRound() {
    sort_.Open(may_go_back_, bound_);
    // The cutoff's ranks must fit in work_mem; past that, one last round takes every row. A scan
    // that may go back has only one round.
    if (round_rows_ * 2 * sizeof(int64_t) > work_mem * size_t{1024} ||
        (sorts_at_once_ && bound_ == 0)) {
      while (std::optional<QueuedBlock> block = queue_.Pop(Ranking::kLast)) {
        if (Select(*block)) sort_.AddRows();
      }
    } else {
      Blocks visited;
      const int64_t cutoff = FindCutoff(visited);
      if (bound_ == 0) {
        TakeAndRequeue(visited, cutoff);
      } else if (!TakeIfFew(visited, cutoff)) {
        TakeWinners(visited, cutoff);
      }
    }
    sort_.Sort();
    round_rows_ *= kRoundGrowth;
    // A merge of many partitions keeps all their scans waiting here.
    scan_.batch().FreeInputs();
  }

  // Returns a rank such that every row up to it is in `visited`, and enough are for this round.
  int64_t FindCutoff(Blocks& visited) {
    RankCutoff cutoff(round_rows_);
    while (std::optional<QueuedBlock> block = queue_.Pop(cutoff.value())) {
      if (!Select(*block)) continue;
      block->least_rank = queue_.RankSelection();
      cutoff.Offer(queue_.ranks(), selection_);
      if (bound_ > 0 && block->least_rank > cutoff.value()) continue;
      if (!block->waiting) SetWaiting(*block, selection_);
      visited.push_back(std::move(*block));
    }
    cutoff.Tighten();
    return cutoff.value();
  }

  void TakeAndRequeue(Blocks& visited, int64_t cutoff) {
    for (QueuedBlock& block : visited) {
      if (SelectWithin(block, cutoff)) {
        sort_.AddRows();
        SelectBits(block.waiting->words().data(), 0, scan_.batch().rows(), left_);
        RemoveRows(selection_, left_);
        if (left_.empty()) continue;
        block.least_rank = Ranking::kLast;
        for (const uint16_t row : left_) {
          block.least_rank = std::min(block.least_rank, queue_.ranks()[row]);
        }
        SetWaiting(block, left_);
      }
      queue_.Push(std::move(block));
    }
  }

  // Gives up if ties bring far more rows within the cutoff than are wanted.
  bool TakeIfFew(const Blocks& visited, int64_t cutoff) {
    constexpr size_t kAlwaysFew = 256;
    size_t room = kAlwaysFew + round_rows_ * 2;
    for (const QueuedBlock& block : visited) {
      if (!SelectWithin(block, cutoff)) continue;
      if (selection_.size() > room) return false;
      room -= selection_.size();
      sort_.AddRows();
    }
    return true;
  }

  // Sorts the keys alone first, to learn which rows need their other columns.
  void TakeWinners(const Blocks& visited, int64_t cutoff) {
    std::vector<std::pair<int64_t, const QueuedBlock*>> by_arrival;
    sort_.Open(false, bound_);
    for (const QueuedBlock& block : visited) {
      if (!SelectWithin(block, cutoff)) continue;
      sort_.AddKeys();
      by_arrival.emplace_back(scan_.ArrivalOfBlock(), &block);
    }
    sort_.Sort();
    std::vector<int64_t> winners;
    while (std::ssize(winners) < bound_ && sort_.Fetch(true)) {
      winners.push_back(sort_.FetchedArrival());
    }
    std::ranges::sort(winners);
    std::ranges::sort(by_arrival);

    sort_.Open(may_go_back_, bound_);
    auto winner = winners.begin();
    for (size_t i = 0; winner != winners.end(); ++i) {
      const auto [first, block] = by_arrival[i];
      const int64_t end = i + 1 < by_arrival.size() ? by_arrival[i + 1].first : INT64_MAX;
      if (*winner >= end) continue;
      scan_.MoveTo(block->place);
      for (; winner != winners.end() && *winner < end; ++winner) {
        selection_.push_back(*winner - first);
      }
      sort_.AddRows();
    }
  }

  bool Select(const QueuedBlock& block) {
    scan_.MoveTo(block.place);
    if (!block.waiting) return scan_.Filter();
    SelectBits(block.waiting->words().data(), 0, scan_.batch().rows(), selection_);
    return true;
  }

  // Selects a visited block's waiting rows up to `cutoff`, if it has any.
  bool SelectWithin(const QueuedBlock& block, int64_t cutoff) {
    if (block.least_rank > cutoff) return false;
    Select(block);
    queue_.RankSelection();
    KeepRows(selection_, [&](uint16_t row) { return queue_.ranks()[row] <= cutoff; });
    return !selection_.empty();
  }

  void SetWaiting(QueuedBlock& block, Rows rows) {
    block.waiting = std::make_unique<RowSet>();
    block.waiting->Reset(scan_.batch().rows(), rows.size() == scan_.batch().rows());
    if (rows.size() == scan_.batch().rows()) return;
    for (const uint16_t row : rows) block.waiting->Add(row);
  }

  BlockScan& scan_;
  Selection& selection_;
  bool may_go_back_;
  bool sorts_at_once_;
  int bound_;  // above 0 if no more rows than this will be fetched
  BlockQueue queue_;
  RowSort sort_;
  size_t round_rows_;
  int64_t returned_ = 0;
  Selection left_;
};

}  // namespace

std::unique_ptr<RowSource> MakeOrderedRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output,
                                           bool may_go_back) {
  return std::make_unique<OrderedRows>(scan, plan, output, may_go_back);
}

}  // namespace columnar
