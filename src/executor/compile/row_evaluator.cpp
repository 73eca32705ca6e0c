#include "executor/compile/row_evaluator.h"

#include <utility>

#include "base/host_thread.h"
#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "pg/memory.h"
#include "pg/nodes.h"
#include "pg/starting_user.h"
#include "vector/column_access.h"
#include "vector/kernels/logic.h"

namespace columnar {
namespace {

class GeneralExpression final : public Expression {
 public:
  GeneralExpression(RowEvaluator evaluator, Operands parts)
      : evaluator_(std::move(evaluator)), parts_(std::move(parts)) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    const Arguments arguments = parts_.Evaluate(batch, rows);
    evaluator_.Evaluate(arguments, representatives_.Choose(arguments, rows, batch.rows()), result_);
    representatives_.Spread(result_);
    return result_;
  }

 private:
  RowEvaluator evaluator_;
  Operands parts_;
  Representatives representatives_;
  Column result_;
};

}  // namespace

Expr* StandInFor(Expr* argument, int place) {
  Node* node = AsNode(argument);
  return AsExpr(makeVar(OUTER_VAR, static_cast<AttrNumber>(place + 1), exprType(node),
                        exprTypmod(node), exprCollation(node), 0));
}

RowEvaluator::RowEvaluator(Compiler& compiler, Expr* expression, List* arguments)
    : memory_(compiler.memory()),
      context_(compiler.context()),
      expression_(expression),
      arguments_(arguments) {}

void RowEvaluator::Prepare() {
  const pg::ContextScope scope(memory_);
  type_ = ColumnTypeOf(expression_);
  for (Expr* argument : Each<Expr*>(arguments_)) readers_.emplace_back(ColumnTypeOf(argument));
  pg::Call([&] {
    slot_ =
        ExecStoreVirtualTuple(MakeTupleTableSlot(ExecTypeFromExprList(arguments_), &TTSOpsVirtual));
    // Without a parent it is not compiled to machine code, which each rescan would repeat.
    state_ = pg::InitLateExpression(expression_, context_->ecxt_estate);
  });
}

void RowEvaluator::Evaluate(Arguments arguments, Rows rows, Column& results) {
  RunOnHost([&] { EvaluateOnHost(arguments, rows, results); });
}

void RowEvaluator::EvaluateOnHost(Arguments arguments, Rows rows, Column& results) {
  if (state_ == nullptr) Prepare();
  COLUMNAR_ASSERT(arguments.size() == readers_.size());
  results.Reset(type_.kind);
  for (size_t i = 0; i < readers_.size(); ++i) readers_[i].Bind(*arguments[i]);
  context_->ecxt_outertuple = slot_;
  const pg::ContextScope scope(context_->ecxt_per_tuple_memory);
  pg::Call([&] {
    for (const uint16_t row : rows) {
      CHECK_FOR_INTERRUPTS();
      for (size_t i = 0; i < readers_.size(); ++i) {
        slot_->tts_values[i] = readers_[i].Read(row, &slot_->tts_isnull[i]);
      }
      bool is_null = false;
      const Datum value = ExecEvalExpr(state_, context_, &is_null);
      if (is_null) {
        results.AppendNull();
      } else {
        CheckRoomFor(results, MaxAllocSize);
        AppendDatum(results, type_, value);
      }
      ResetExprContext(context_);
    }
  });
}

ExpressionPtr CompileGeneral(Compiler& compiler, Expr* expression) {
  PartExtractor extractor{.varno = OUTER_VAR, .takes_columns = true, .takes_buckets = true};
  Node* rest = pg::Call([&] { return extractor.Extract(AsNode(expression)); });
  RowEvaluator evaluator(compiler, AsExpr(rest), extractor.parts);
  if (list_length(extractor.parts) != 1 || IsFloat(ColumnTypeOf(ExprAt(extractor.parts, 0)).kind)) {
    return std::make_unique<GeneralExpression>(std::move(evaluator),
                                               CompileOperands(compiler, extractor.parts));
  }
  return Remembering(
      compiler.Value(ExprAt(extractor.parts, 0)),
      std::make_unique<GeneralExpression>(std::move(evaluator), Operands::OnlyInput()));
}

PredicatePtr CompileGeneralCondition(Compiler& compiler, Expr* expression) {
  return AsPredicate(CompileGeneral(compiler, expression));
}

}  // namespace columnar
