#include "vector/kernels/logic.h"

#include <utility>

#include "base/cancel.h"
#include "vector/column_access.h"
#include "vector/kernels/compare.h"

namespace columnar {
namespace {

// AND or OR: one operand with the `deciding` value gives the whole that value.
class Junction final : public Predicate {
 public:
  Junction(std::vector<PredicatePtr> operands, bool deciding)
      : operands_(std::move(operands)), deciding_(deciding) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    if (wanted != deciding_) {
      for (const PredicatePtr& operand : operands_) {
        if (rows.empty()) return;
        CheckForCancel();
        operand->Select(batch, wanted, rows);
      }
      return;
    }
    Assign(rows, undecided_);
    for (const PredicatePtr& operand : operands_) {
      if (undecided_.empty()) return;
      CheckForCancel();
      Assign(undecided_, decided_);
      operand->Select(batch, wanted, decided_);
      RemoveRows(decided_, undecided_);
    }
    RemoveRows(undecided_, rows);
  }

  Outcomes Judge(ZoneSource& source) override {
    bool may_decide = false;
    bool may_all_yield = true;
    bool may_be_null = false;
    for (const PredicatePtr& operand : operands_) {
      const Outcomes one = operand->Judge(source);
      const bool may_yield = deciding_ ? one.may_be_false : one.may_be_true;
      if (!may_yield && !one.may_be_null) return {deciding_, !deciding_, false};
      may_decide |= deciding_ ? one.may_be_true : one.may_be_false;
      may_all_yield &= may_yield;
      may_be_null |= one.may_be_null;
    }
    if (deciding_) return {may_decide, may_all_yield, may_be_null};
    return {may_all_yield, may_decide, may_be_null};
  }

 private:
  std::vector<PredicatePtr> operands_;
  bool deciding_;
  Selection undecided_;
  Selection decided_;
};

class Negation final : public Predicate {
 public:
  explicit Negation(PredicatePtr operand) : operand_(std::move(operand)) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    operand_->Select(batch, !wanted, rows);
  }
  Outcomes Judge(ZoneSource& source) override {
    const Outcomes inner = operand_->Judge(source);
    return {inner.may_be_false, inner.may_be_true, inner.may_be_null};
  }

 private:
  PredicatePtr operand_;
};

class TruthTest final : public Predicate {
 public:
  TruthTest(PredicatePtr operand, bool value) : operand_(std::move(operand)), value_(value) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    if (wanted) {
      operand_->Select(batch, value_, rows);
      return;
    }
    Assign(rows, passed_);
    operand_->Select(batch, value_, passed_);
    RemoveRows(passed_, rows);
  }
  Outcomes Judge(ZoneSource& source) override {
    Outcomes inner = operand_->Judge(source);
    if (!value_) std::swap(inner.may_be_true, inner.may_be_false);
    return {inner.may_be_true, inner.may_be_false || inner.may_be_null, false};
  }

 private:
  PredicatePtr operand_;
  bool value_;
  Selection passed_;
};

class NullCheck final : public Predicate {
 public:
  explicit NullCheck(ExpressionPtr operand) : operand_(std::move(operand)) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    const Column& column = operand_->Evaluate(batch, rows);
    KeepRows(rows, [&](uint16_t row) { return column.IsNull(row) == wanted; });
  }
  Outcomes Judge(ZoneSource& source) override {
    const std::optional<Zone> zone = operand_->ZoneOf(source);
    return {!zone || zone->has_nulls, !zone || zone->has_values, false};
  }

 private:
  ExpressionPtr operand_;
};

class PredicateValues final : public Expression {
 public:
  explicit PredicateValues(PredicatePtr predicate) : predicate_(std::move(predicate)) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    StartFlat(ValueKind::kInteger, batch.rows(), result_);
    Assign(rows, unknown_);
    if (!predicate_->Judge(batch).may_be_null) {
      std::fill_n(&result_.integers[rows[0]], SpanOf(rows), 0);
      predicate_->Select(batch, true, unknown_);
      for (const uint16_t row : unknown_) result_.integers[row] = 1;
      return result_;
    }
    for (const bool value : {true, false}) {
      Assign(unknown_, known_);
      predicate_->Select(batch, value, known_);
      for (const uint16_t row : known_) result_.integers[row] = value ? 1 : 0;
      RemoveRows(known_, unknown_);
      if (unknown_.empty()) return result_;
    }
    result_.nulls.assign(batch.rows(), 0);
    for (const uint16_t row : unknown_) result_.nulls[row] = 1;
    return result_;
  }

 private:
  PredicatePtr predicate_;
  Selection unknown_;
  Selection known_;
  Column result_;
};

}  // namespace

PredicatePtr MakeAnd(std::vector<PredicatePtr> operands) {
  return std::make_unique<Junction>(std::move(operands), false);
}

PredicatePtr MakeOr(std::vector<PredicatePtr> operands) {
  return std::make_unique<Junction>(std::move(operands), true);
}

PredicatePtr MakeNot(PredicatePtr operand) {
  return std::make_unique<Negation>(std::move(operand));
}

PredicatePtr MakeIs(PredicatePtr operand, bool value) {
  return std::make_unique<TruthTest>(std::move(operand), value);
}

PredicatePtr MakeIsNull(ExpressionPtr operand) {
  return std::make_unique<NullCheck>(std::move(operand));
}

PredicatePtr AsPredicate(ExpressionPtr booleans) {
  Column zero;
  zero.AppendInteger(0);
  return MakeConstantComparison(std::move(booleans), Comparison::kNotEqual, zero);
}

ExpressionPtr AsBooleans(PredicatePtr predicate) {
  return std::make_unique<PredicateValues>(std::move(predicate));
}

}  // namespace columnar
