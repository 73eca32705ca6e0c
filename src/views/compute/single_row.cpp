#include "views/compute/single_row.h"

#include "base/assertion.h"
#include "pg/nodes.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/compute/identity.h"
#include "views/definition/program.h"

namespace columnar {

struct SingleRowProgram {
  ExprState* condition;
  ProjectionInfo* state;  // null if the view needs the executor
};

namespace views {
namespace {

List* SingleRowOutputs(const StateLayout& layout) {
  List* values = list_copy(layout.keys);
  for (auto* part : Each<Aggref*>(layout.parts)) {
    Expr* value = PartOfOneRow(part);
    if (value == nullptr) return NIL;
    values = lappend(values, value);
  }
  List* outputs = NIL;
  for (auto* value : Each<Expr*>(values)) {
    outputs = lappend(outputs, makeTargetEntry(expression_planner(value), list_length(outputs) + 1,
                                               nullptr, false));
  }
  return outputs;
}

SingleRowProgram* PrepareSingleRow(const ContinuousView& view) {
  MemoryContext outer = MemoryContextSwitchTo(view.context);
  auto* program = Allocate<SingleRowProgram>();
  if (List* outputs = SingleRowOutputs(view.layout); outputs != NIL) {
    Expr* condition = AsExpr(view.query->jointree->quals);
    program->condition = ExecInitQual(make_ands_implicit(expression_planner(condition)), nullptr);
    program->state = ExecBuildProjectionInfo(
        outputs, CreateStandaloneExprContext(),
        MakeSingleTupleTableSlot(view.program->result_type, &TTSOpsVirtual), nullptr, nullptr);
    program->state->pi_exprContext->ecxt_scantuple =
        MakeSingleTupleTableSlot(view.program->row_type, &TTSOpsMinimalTuple);
  }
  MemoryContextSwitchTo(outer);
  return program;
}

}  // namespace

bool HasSingleRowProgram(const ContinuousView& view) {
  // Functions in other languages keep state that does not survive the transaction.
  if (view.program->runs_user_code) return false;
  if (view.program->single_row == nullptr) {
    const SavedIdentity saved = BecomeOwner(view);
    view.program->single_row = PrepareSingleRow(view);
    RestoreIdentity(saved);
  }
  return view.program->single_row->state != nullptr;
}

TupleTableSlot* ComputeSingleRow(const ContinuousView& view, MinimalTuple row) {
  COLUMNAR_ASSERT(HasSingleRowProgram(view));
  const SingleRowProgram& program = *view.program->single_row;
  const SavedIdentity saved = BecomeOwner(view);
  ExprContext* context = program.state->pi_exprContext;
  ResetExprContext(context);
  ExecStoreMinimalTuple(row, context->ecxt_scantuple, false);
  TupleTableSlot* state =
      ExecQual(program.condition, context) ? ExecProject(program.state) : nullptr;
  RestoreIdentity(saved);
  return state;
}

}  // namespace views
}  // namespace columnar
