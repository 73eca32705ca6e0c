#include "executor/engine/offered_rows.h"

namespace columnar {
namespace {

class OfferedStream final : public Stream, Batch {
 public:
  OfferedStream(const OfferedRows& rows, std::atomic<size_t>& next) : rows_(rows), next_(next) {}

  bool Next(Slice& slice) override {
    const size_t place = next_++;
    if (place >= rows_.blocks.size()) return false;
    block_ = &rows_.blocks[place];
    SelectAll(block_->rows, selection_);
    slice = {this, &selection_, place, {}};
    return true;
  }

 private:
  uint32_t rows() const override { return block_->rows; }
  const Column& Read(InputId input) override { return block_->columns[input]; }

  const OfferedRows& rows_;
  std::atomic<size_t>& next_;
  const OfferedRows::Block* block_ = nullptr;
  Selection selection_;
};

class OfferedSource final : public Operator {
 public:
  explicit OfferedSource(const OfferedRows& rows) : Operator(rows.kinds), rows_(rows) {}

  void Prepare() override {}
  unsigned Width() const override { return 1; }
  StreamPtr Open() override { return std::make_unique<OfferedStream>(rows_, next_); }

 private:
  const OfferedRows& rows_;
  std::atomic<size_t> next_ = 0;
};

}  // namespace

OperatorPtr MakeOfferedSource(const PlanState* node) {
  if (!IsA(node, NamedTuplestoreScanState) ||
      reinterpret_cast<const NamedTuplestoreScanState*>(node)->relation != row_offer.in_place_of) {
    return nullptr;
  }
  return std::make_unique<OfferedSource>(*row_offer.rows);
}

}  // namespace columnar
