// ScanMode::kLatest. Blocks come best first, and a row is returned unless its group already has a
// better one. The plan above picks the winners from these few.

#include <algorithm>
#include <array>

#include "executor/scan/block_queue.h"
#include "executor/scan/group_keys.h"
#include "executor/scan/row_output.h"
#include "executor/scan/row_source.h"

namespace columnar {
namespace {

// Looking up more keys than this costs more than reading the block's.
constexpr uint64_t kMaxKeysToLookUp = 256;

class LatestRows final : public RowSource {
 public:
  LatestRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output)
      : scan_(scan),
        output_(output),
        selection_(scan.batch().selection()),
        queue_(scan, plan),
        has_integer_key_(list_length(plan.group_keys) == 1 &&
                         ColumnTypeOf(ExprAt(plan.group_keys, 0)).kind == ValueKind::kInteger) {
    for (int place = 0; place < list_length(plan.group_keys); ++place) {
      groups_.Add(scan.compiler(), ExprAt(plan.group_keys, place));
    }
  }

  bool Next(ScanDirection /*direction*/) override {
    while (next_ == ready_) {
      const std::optional<QueuedBlock> block = queue_.Pop(Ranking::kLast);
      if (!block) return false;
      scan_.MoveTo(block->place);
      if (AllKeysBeat(block->least_rank) || !scan_.Filter() || !KeepBest(block->least_rank))
        continue;
      output_.Prepare(scan_.batch());
      next_ = 0;
      ready_ = selection_.size();
    }
    output_.Store(selection_[next_++]);
    return true;
  }

 private:
  // Whether the block's zone map allows only keys that have a row better than `rank`.
  bool AllKeysBeat(int64_t rank) {
    if (!has_integer_key_ || best_.empty()) return false;
    const std::optional<Zone> zone = groups_.keys()[0]->ZoneOf(scan_.batch());
    if (!zone || zone->has_nulls || !zone->values.has_bounds) return false;
    const int64_t least = zone->values.min_integer;
    const uint64_t span = static_cast<uint64_t>(zone->values.max_integer) - least;
    if (span >= kMaxKeysToLookUp) return false;
    key_.Reset(ValueKind::kInteger);
    for (uint64_t step = 0; step <= span; ++step)
      key_.AppendInteger(least + static_cast<int64_t>(step));
    SelectAll(key_.rows, winners_);
    std::array<GroupId, kMaxKeysToLookUp> groups;
    groups_.table().Find(std::array<const Column*, 1>{&key_}, winners_, groups.data());
    return std::all_of(groups.begin(), groups.begin() + key_.rows, [&](GroupId group) {
      return group != KeyTable::kNoGroup && best_[group] < rank;
    });
  }

  bool KeepBest(int64_t least_rank) {
    // Forgetting only lets more rows through.
    if (groups_.table().MemoryBytes() + best_.size() * sizeof(int64_t) > work_mem * size_t{1024}) {
      groups_.ForgetGroups();
      best_.clear();
    }
    const GroupedRows grouped = groups_.Group(scan_.batch());
    while (best_.size() < groups_.table().size()) best_.push_back(Ranking::kLast);
    bool may_improve = false;
    grouped.ForEachRun([&](GroupId group, Rows) { may_improve |= best_[group] >= least_rank; });
    if (!may_improve) return false;

    queue_.RankSelection();
    const Buffer<int64_t>& ranks = queue_.ranks();
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      for (const uint16_t row : rows) best_[group] = std::min(best_[group], ranks[row]);
    });
    winners_.clear();
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      for (const uint16_t row : rows) {
        if (ranks[row] == best_[group]) winners_.push_back(row);
      }
    });
    Assign(winners_, selection_);
    return !selection_.empty();
  }

  BlockScan& scan_;
  RowOutput& output_;
  Selection& selection_;
  BlockQueue queue_;
  bool has_integer_key_;
  GroupKeys groups_;
  Buffer<int64_t> best_;  // the least rank of each group
  Column key_;
  Selection winners_;
  size_t next_ = 0;
  size_t ready_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> MakeLatestRows(BlockScan& scan, const ScanPlan& plan,
                                          RowOutput& output) {
  return std::make_unique<LatestRows>(scan, plan, output);
}

}  // namespace columnar
