// ScanMode::kRows.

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

 private:
  bool Advance() {
    if (!held_back_.empty()) {
      selection_.swap(held_back_);
      held_back_.clear();
      scan_.batch().ForgetInputs();
      return true;
    }
    if (visit_ + 1 < std::ssize(visited_)) return Revisit(++visit_);
    visit_ = std::ssize(visited_);
    while (const std::optional<BlockPlace> block = scan_.ClaimNext()) {
      scan_.MoveTo(*block);
      if (!scan_.Filter()) continue;
      if (may_go_back_) visited_.push_back(*block);
      HoldBackUnexpectedRows();
      return true;
    }
    return false;
  }

  bool Retreat() {
    visit_ = std::max<ptrdiff_t>(visit_ - 1, -1);
    return visit_ >= 0 && Revisit(visit_);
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
};

}  // namespace

std::unique_ptr<RowSource> MakeStoredRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output,
                                          bool may_go_back) {
  return std::make_unique<StoredRows>(scan, plan, output, may_go_back);
}

}  // namespace columnar
