#include "views/compute/single_row.h"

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

void ComputeSingleRow(const ContinuousView& view, Tuplestorestate* rows, Tuplestorestate* states) {
  const SingleRowProgram& program = *view.program->single_row;
  const SavedIdentity saved = BecomeOwner(view);
  ExprContext* context = program.state->pi_exprContext;
  tuplestore_select_read_pointer(rows, 0);
  tuplestore_rescan(rows);
  TupleTableSlot* row = MakeSingleTupleTableSlot(view.program->row_type, &TTSOpsMinimalTuple);
  tuplestore_gettupleslot(rows, true, false, row);
  context->ecxt_scantuple = row;
  if (ExecQual(program.condition, context))
    tuplestore_puttupleslot(states, ExecProject(program.state));
  ResetExprContext(context);
  RestoreIdentity(saved);
}

}  // namespace views
}  // namespace columnar
