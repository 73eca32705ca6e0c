#include "rewrite/rest_scan.h"

#include "executor/switches.h"
#include "pg/compat_views.h"
#include "pg/nodes.h"
#include "pg/starting_user.h"

namespace columnar::rewrite {
namespace {

bool is_planning_rest = false;

template <typename Body>
void WithFlag(bool* flag, bool value, Body body) {
  const bool outer = *flag;
  *flag = value;
  PG_TRY();
  { body(); }
  PG_FINALLY();
  { *flag = outer; }
  PG_END_TRY();
}

// They are not marked constant, because folding them could raise an error that no row would.
ParamListInfo EvaluateParameters(const List* parameters, ExprContext* context) {
  ParamListInfo values = makeParamList(list_length(parameters));
  ParamExternData* value = values->params;
  for (ExprState* parameter : Each<ExprState*>(parameters)) {
    value->ptype = exprType(AsNode(parameter->expr));
    value->pflags = 0;
    value->value = ExecEvalExpr(parameter, context, &value->isnull);
    ++value;
  }
  return values;
}

}  // namespace

bool IsPlanningRest() { return is_planning_rest; }

void RestScan::Run(PlanState* parent, const Query* query, const List* parameters,
                   bool allows_workers) {
  End();
  const EState* outer = parent->state;
  memory_ = AllocSetContextCreate(outer->es_query_cxt, "rest of table", ALLOCSET_DEFAULT_SIZES);
  MemoryContext caller = MemoryContextSwitchTo(memory_);
  PushActiveSnapshot(outer->es_snapshot);
  ParamListInfo values = EvaluateParameters(parameters, parent->ps_ExprContext);
  const int options = allows_workers && !IsInParallelMode() ? CURSOR_OPT_PARALLEL_OK : 0;
  // The table is locked already, so nothing else brings news of a partition that the states count.
  AcceptInvalidationMessages();
  PlannedStmt* plan = nullptr;
  const Oid user = pg::StartingUserOf(outer);
  WithFlag(&is_planning_rest, true, [&] {
    plan = pg::AsUser(
        user, [&] { return pg_plan_query(Copy(query), outer->es_sourceText, options, values); });
  });

  rows_ = tuplestore_begin_heap(false, false, work_mem);
  DestReceiver* receiver = CreateDestReceiver(DestTuplestore);
  SetTuplestoreDestReceiverParams(receiver, rows_, memory_, false, nullptr, nullptr);
  query_ = CreateQueryDesc(plan, outer->es_sourceText, GetActiveSnapshot(), InvalidSnapshot,
                           receiver, values, nullptr, outer->es_instrument);
  pg::AsUser(user, [&] { ExecutorStart(query_, EXEC_FLAG_SKIP_TRIGGERS); });
  pg::RunExecutorToEnd(query_);
  ExecutorFinish(query_);
  slot_ = MakeSingleTupleTableSlot(query_->tupDesc, &TTSOpsMinimalTuple);
  PopActiveSnapshot();
  MemoryContextSwitchTo(caller);
}

TupleTableSlot* RestScan::Next() {
  return tuplestore_gettupleslot(rows_, true, false, slot_) ? slot_ : nullptr;
}

void RestScan::Explain(ExplainState* explain) const {
  if (query_ == nullptr) return;
  if (explain->format == EXPLAIN_FORMAT_TEXT) {
    appendStringInfoSpaces(explain->str, explain->indent * 2);
    const Oid table = linitial_node(RangeTblEntry, query_->plannedstmt->rtable)->relid;
    appendStringInfo(explain->str, "Rest of %s\n", get_rel_name(table));
  }
  ExplainOpenGroup("Rest", "Rest", true, explain);
  // Printing a plan replaces the state's range table.
  ExplainState nested = *explain;
  nested.settings = false;
  if (explain->format == EXPLAIN_FORMAT_TEXT) ++nested.indent;
  ExplainPrintPlan(&nested, query_);
  explain->grouping_stack = nested.grouping_stack;
  ExplainCloseGroup("Rest", "Rest", true, explain);
}

void RestScan::End() {
  if (query_ == nullptr) return;
  ExecDropSingleTupleTableSlot(slot_);
  tuplestore_end(rows_);
  // The plan is part of the statement's profile, and gets none of its own.
  WithFlag(&enable_profile, false, [&] { ExecutorEnd(query_); });
  FreeQueryDesc(query_);
  MemoryContextDelete(memory_);
  *this = {};
}

}  // namespace columnar::rewrite
