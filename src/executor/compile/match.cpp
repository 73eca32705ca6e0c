// MATCH, where no index answers it.

#include <utility>

#include "executor/compile/kernels.h"
#include "index/match_filter.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

class MatchPredicate final : public Predicate {
 public:
  MatchPredicate(ExpressionPtr operand, Expr* clause, PlanState* node)
      : operand_(std::move(operand)), filter_(clause, node) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    if (filter_.query_is_null()) return rows.clear();
    const Column& text = operand_->Evaluate(batch, rows);
    DropNulls(text, rows);
    matches_.resize(batch.rows());
    filter_.Run(text, rows, matches_.data());
    KeepRows(rows, [&](uint16_t row) { return (matches_[row] != 0) == wanted; });
  }

 private:
  ExpressionPtr operand_;
  MatchFilter filter_;
  Buffer<uint8_t> matches_;
};

}  // namespace

PredicatePtr CompileMatch(Compiler& compiler, Expr* expression) {
  Expr* operand = MatchFilter::OperandOf(expression);
  if (operand == nullptr) return nullptr;
  return std::make_unique<MatchPredicate>(compiler.Value(operand), expression, compiler.node());
}

}  // namespace columnar
