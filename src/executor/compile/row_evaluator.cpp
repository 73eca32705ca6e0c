#include "executor/compile/row_evaluator.h"

#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "pg/memory.h"
#include "vector/column_access.h"
#include "vector/kernels/logic.h"
#include "vector/kernels/representatives.h"

namespace columnar {
namespace {

class GeneralExpression final : public Expression {
 public:
  GeneralExpression(Compiler& compiler, Expr* expression, List* parts)
      : evaluator_(compiler, expression, parts), arguments_(list_length(parts)) {
    for (int place = 0; place < list_length(parts); ++place) {
      parts_.push_back(compiler.Value(ExprAt(parts, place)));
    }
  }

  const Column& Evaluate(Batch& batch, Rows rows) override {
    for (size_t i = 0; i < parts_.size(); ++i) arguments_[i] = &parts_[i]->Evaluate(batch, rows);
    evaluator_.Evaluate(arguments_, representatives_.Choose(arguments_, rows, batch.rows()),
                        result_);
    representatives_.Spread(result_);
    return result_;
  }

 private:
  RowEvaluator evaluator_;
  std::vector<ExpressionPtr> parts_;
  std::vector<const Column*> arguments_;
  Representatives representatives_;
  Column result_;
};

}  // namespace

RowEvaluator::RowEvaluator(Compiler& compiler, Expr* expression, List* arguments)
    : context_(compiler.context()),
      type_(ColumnTypeOf(expression)),
      // Without a parent it is not compiled to machine code, which each rescan would repeat.
      state_(pg::Call([&] { return ExecInitExpr(expression, nullptr); })),
      slot_(pg::Call([&] {
        return ExecStoreVirtualTuple(
            MakeTupleTableSlot(ExecTypeFromExprList(arguments), &TTSOpsVirtual));
      })) {
  for (int place = 0; place < list_length(arguments); ++place) {
    readers_.emplace_back(ColumnTypeOf(ExprAt(arguments, place)));
  }
}

void RowEvaluator::Evaluate(std::span<const Column* const> arguments, Rows rows, Column& results) {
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
  return std::make_unique<GeneralExpression>(compiler, AsExpr(rest), extractor.parts);
}

PredicatePtr CompileGeneralCondition(Compiler& compiler, Expr* expression) {
  return AsPredicate(CompileGeneral(compiler, expression));
}

}  // namespace columnar
