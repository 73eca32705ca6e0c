#include "vector/kernels/leaves.h"

#include <utility>

#include "vector/column_access.h"

namespace columnar {
namespace {

class ColumnInput final : public Expression {
 public:
  explicit ColumnInput(InputId input) : input_(input) {}

  const Column& Evaluate(Batch& batch, Rows /*rows*/) override { return batch.Read(input_); }
  const Column* EvaluateContaining(Batch& batch, Needle needle, Selection& rows) override {
    return batch.ReadContaining(input_, needle, rows);
  }
  const Column& EvaluatePart(Batch& batch, TextPart part, Rows /*rows*/) override {
    return batch.ReadPart(input_, part);
  }
  std::optional<Zone> ZoneOf(ZoneSource& source) override { return source.ZoneOf(input_); }
  bool MayContain(ZoneSource& source, std::span<const uint64_t> hashes) override {
    return source.MayContain(input_, hashes);
  }

 private:
  InputId input_;
};

class PartOnly final : public Expression {
 public:
  PartOnly(ExpressionPtr text, TextPart part) : text_(std::move(text)), part_(part) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    return text_->EvaluatePart(batch, part_, rows);
  }

 private:
  ExpressionPtr text_;
  TextPart part_;
};

class ConstantValue final : public Expression {
 public:
  explicit ConstantValue(Column value) : value_(std::move(value)) {}

  const Column& Evaluate(Batch& batch, Rows /*rows*/) override {
    if (value_.rows != batch.rows()) RepeatEntry(batch.rows(), value_);
    return value_;
  }

 private:
  Column value_;
};

class ConstantPredicate final : public Predicate {
 public:
  explicit ConstantPredicate(std::optional<bool> value) : value_(value) {}

  void Select(Batch& /*batch*/, bool wanted, Selection& rows) override {
    if (value_ != wanted) rows.clear();
  }
  Outcomes Judge(ZoneSource& /*source*/) override {
    return {value_ == true, value_ == false, !value_.has_value()};
  }

 private:
  std::optional<bool> value_;
};

}  // namespace

ExpressionPtr MakeColumnInput(InputId input) { return std::make_unique<ColumnInput>(input); }

ExpressionPtr MakePartOnly(ExpressionPtr text, TextPart part) {
  return std::make_unique<PartOnly>(std::move(text), part);
}

ExpressionPtr MakeConstant(Column value) {
  COLUMNAR_ASSERT(value.rows == 1 && !value.IsDictionary());
  return std::make_unique<ConstantValue>(std::move(value));
}

PredicatePtr MakeConstantPredicate(std::optional<bool> value) {
  return std::make_unique<ConstantPredicate>(value);
}

}  // namespace columnar
