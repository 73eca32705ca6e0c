// ScanMode::kRows.

#include <algorithm>
#include <utility>
#include <vector>

#include "executor/scan/row_output.h"
#include "executor/scan/row_source.h"

namespace columnar {
namespace {

class StoredRows final : public RowSource {
 public:
  StoredRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output, bool may_go_back)
      : scan_(scan),
        output_(output),
        selection_(scan.batch().selection()),
        may_go_back_(may_go_back),
        first_rows_(may_go_back ? 0 : plan.expected_rows) {}

  bool Next(ScanDirection direction) override {
    const bool forward = !ScanDirectionIsBackward(direction);
    place_ += forward ? 1 : -1;
    if (place_ < 0 || place_ >= ready_) {
      ready_ = 0;
      if (!(forward ? Advance() : Retreat())) return false;
      output_.Prepare(scan_.batch());
      ready_ = static_cast<int>(selection_.size());
      place_ = forward ? 0 : ready_ - 1;
    }
    output_.Store(selection_[place_]);
    return true;
  }

  void Reconsider(ScanDirection next) override {
    const uint16_t row = ready_ > 0 ? selection_[place_] : 0;
    held_back_.clear();
    scan_.Recompile();
    output_.Compile(scan_.compiler());
    if (!lists_all_blocks_) ListAllBlocks();
    if (ready_ == 0) return;
    ready_ = Revisit(visit_) ? static_cast<int>(selection_.size()) : 0;
    if (ready_ > 0) output_.Prepare(scan_.batch());
    const Rows rows = Rows(selection_).first(ready_);
    place_ = static_cast<int>(ScanDirectionIsBackward(next)
                                  ? std::ranges::lower_bound(rows, row) - rows.begin()
                                  : std::ranges::upper_bound(rows, row) - rows.begin() - 1);
  }

 private:
  bool Advance() {
    if (!held_back_.empty()) {
      selection_.swap(held_back_);
      held_back_.clear();
      scan_.batch().ForgetInputs();
      return true;
    }
    while (visit_ + 1 < std::ssize(visited_)) {
      if (Revisit(++visit_)) return true;
    }
    visit_ = std::ssize(visited_);
    if (lists_all_blocks_) return false;
    while (const std::optional<BlockPlace> block = scan_.ClaimNext()) {
      last_claimed_ = *block;
      if (block->segment == BlockPlace::kTail) tail_.push_back(*block);
      scan_.MoveTo(*block);
      if (!scan_.Filter()) continue;
      if (may_go_back_) visited_.push_back(*block);
      HoldBackUnexpectedRows();
      return true;
    }
    return false;
  }

  bool Retreat() {
    while (visit_ > 0) {
      if (Revisit(--visit_)) return true;
    }
    visit_ = -1;
    return false;
  }

  // Blocks that were skipped may have rows from now on.
  void ListAllBlocks() {
    lists_all_blocks_ = true;
    const BlockPlace current = may_go_back_ && ready_ > 0 ? visited_[visit_] : last_claimed_;
    visited_.clear();
    for (uint32_t segment = 0; segment < scan_.segments().size(); ++segment) {
      for (uint32_t block = 0; block < scan_.segments()[segment].blocks; ++block) {
        visited_.push_back({segment, block, {}});
      }
    }
    visited_.insert(visited_.end(), tail_.begin(), tail_.end());
    while (const std::optional<BlockPlace> rest = scan_.ClaimTail()) visited_.push_back(*rest);
    const auto is_current = [&](const BlockPlace& place) {
      return ready_ > 0 && place.segment == current.segment && place.block == current.block &&
             place.tail_ids.begin == current.tail_ids.begin;
    };
    if (visit_ >= 0) visit_ = std::ranges::find_if(visited_, is_current) - visited_.begin();
  }

  bool Revisit(ptrdiff_t visit) {
    scan_.MoveTo(visited_[visit]);
    return scan_.Filter();
  }

  // Under a small LIMIT, most of the first block need never be decoded.
  void HoldBackUnexpectedRows() {
    const size_t expected = std::exchange(first_rows_, 0);
    if (expected == 0 || expected * 4 > selection_.size()) return;
    Assign(Rows(selection_).subspan(expected), held_back_);
    selection_.resize(expected);
  }

  BlockScan& scan_;
  RowOutput& output_;
  Selection& selection_;
  bool may_go_back_;
  size_t first_rows_;
  Selection held_back_;
  int ready_ = 0;  // rows of the selection that can be stored
  int place_ = 0;
  std::vector<BlockPlace> visited_;  // the blocks that had rows, if the scan may go back
  ptrdiff_t visit_ = -1;
  bool lists_all_blocks_ = false;  // in visited_, whether they have rows or not
  BlockPlace last_claimed_;
  std::vector<BlockPlace> tail_;  // as it has been claimed
};

}  // namespace

std::unique_ptr<RowSource> MakeStoredRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output,
                                          bool may_go_back) {
  return std::make_unique<StoredRows>(scan, plan, output, may_go_back);
}

}  // namespace columnar
