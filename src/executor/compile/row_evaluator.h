#pragma once

#include <vector>

#include "executor/compile/compiler.h"
#include "executor/datum_reader.h"

namespace columnar {

// Runs PostgreSQL's evaluator over columns.
class RowEvaluator {
 public:
  // In `expression`, the OUTER_VAR Var numbered i + 1 stands for `arguments`[i].
  RowEvaluator(Compiler& compiler, Expr* expression, List* arguments);

  // Makes `results` a flat column with a row for each of `rows`.
  void Evaluate(std::span<const Column* const> arguments, Rows rows, Column& results);

 private:
  ExprContext* context_;
  ColumnType type_;
  ExprState* state_;
  TupleTableSlot* slot_;
  std::vector<DatumReader> readers_;
};

}  // namespace columnar
