#pragma once

#include <vector>

#include "executor/compile/compiler.h"
#include "executor/datum_reader.h"
#include "vector/kernels/function.h"

namespace columnar {

// The Var that stands for an argument, which is at `place` from 0. Jumps.
Expr* StandInFor(Expr* argument, int place);

// Runs PostgreSQL's evaluator over columns, on the host thread.
class RowEvaluator final : public Fallback {
 public:
  // `expression` has stand-ins for `arguments`.
  RowEvaluator(Compiler& compiler, Expr* expression, List* arguments);

  void Evaluate(Arguments arguments, Rows rows, Column& results) override;

 private:
  // Most are never needed.
  void Prepare();
  void EvaluateOnHost(Arguments arguments, Rows rows, Column& results);

  MemoryContext memory_;
  ExprContext* context_;
  Expr* expression_;
  List* arguments_;
  ColumnType type_;
  ExprState* state_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
  std::vector<DatumReader> readers_;
};

}  // namespace columnar
