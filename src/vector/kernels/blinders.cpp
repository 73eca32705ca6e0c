#include "vector/kernels/blinders.h"

#include <array>
#include <map>
#include <utility>

#include "vector/kernels/representatives.h"

namespace columnar {
namespace {

// Copies of some rows of another batch, under the same row numbers.
class VisibleRows final : public Batch {
 public:
  void Show(Batch& batch, Rows rows) {
    batch_ = &batch;
    Assign(rows, rows_);
    for (auto& [input, copy] : copies_) copy.is_current = false;
  }

  uint32_t rows() const override { return batch_->rows(); }

  const Column& Read(InputId input) override {
    Copy& copy = copies_[input];
    if (std::exchange(copy.is_current, true)) return copy.column;
    const Column& source = batch_->Read(input);
    copy.column.Reset(source.kind);
    for (const uint16_t row : representatives_.Choose(std::array{&source}, rows_, rows())) {
      copy.column.AppendFrom(source, row);
    }
    representatives_.Spread(copy.column);
    return copy.column;
  }

 private:
  struct Copy {
    bool is_current = false;
    Column column;
  };

  Batch* batch_ = nullptr;
  Selection rows_;
  std::map<InputId, Copy> copies_;
  Representatives representatives_;
};

class BlinderedExpression final : public Expression {
 public:
  explicit BlinderedExpression(ExpressionPtr inner) : inner_(std::move(inner)) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    visible_.Show(batch, rows);
    return inner_->Evaluate(visible_, rows);
  }

 private:
  ExpressionPtr inner_;
  VisibleRows visible_;
};

class BlinderedPredicate final : public Predicate {
 public:
  explicit BlinderedPredicate(PredicatePtr inner) : inner_(std::move(inner)) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    visible_.Show(batch, rows);
    inner_->Select(visible_, wanted, rows);
  }

 private:
  PredicatePtr inner_;
  VisibleRows visible_;
};

}  // namespace

ExpressionPtr WithBlinders(ExpressionPtr expression) {
  return std::make_unique<BlinderedExpression>(std::move(expression));
}

PredicatePtr WithBlinders(PredicatePtr predicate) {
  return std::make_unique<BlinderedPredicate>(std::move(predicate));
}

}  // namespace columnar
