#include "workload/plan_meter.h"

#include "pg/compat_workload.h"
#include "workload/imposed_settings.h"
#include "workload/meter.h"
#include "workload/statement.h"

namespace columnar::workload {
namespace {

void TickRow() {
  if (statement_meter.Tick()) CheckStatement();
}

void CountScannedRow(const ScanState* scan) {
  const TupleTableSlot* slot = scan->ss_ScanTupleSlot;
  HeapTuple tuple = TTS_IS_BUFFERTUPLE(slot) || TTS_IS_HEAPTUPLE(slot)
                        ? reinterpret_cast<const HeapTupleTableSlot*>(slot)->tuple
                        : nullptr;
  statement_meter.Count(1, tuple != nullptr ? tuple->t_len : scan->ps.plan->plan_width);
  TickRow();
}

// What PostgreSQL's own ExecProcNode wrappers do.
TupleTableSlot* NextRowOf(PlanState* node) {
  if (node->instrument == nullptr) return node->ExecProcNodeReal(node);
  InstrStartNode(node->instrument);
  TupleTableSlot* row = node->ExecProcNodeReal(node);
  InstrStopNode(node->instrument, TupIsNull(row) ? 0 : 1);
  return row;
}

TupleTableSlot* NextRowCounted(PlanState* node) {
  TupleTableSlot* row = NextRowOf(node);
  if (!TupIsNull(row)) CountScannedRow(reinterpret_cast<ScanState*>(node));
  return row;
}

TupleTableSlot* NextRowTicked(PlanState* node) {
  check_stack_depth();
  ReimposeSettings(Reimpose::kResourceLimits);
  TupleTableSlot* row = NextRowOf(node);
  ReimposeSettings(Reimpose::kResourceLimits);
  TickRow();
  return row;
}

// A scan with a filter may read a whole table without returning, so its rows are counted there.
struct CountedFilter {
  ExprState state;
  ExprState* filter;
};

Datum EvaluateCountedFilter(ExprState* state, ExprContext* context, bool* is_null) {
  CountScannedRow(reinterpret_cast<ScanState*>(state->parent));
  return ExecEvalExpr(reinterpret_cast<CountedFilter*>(state)->filter, context, is_null);
}

void CountInFilter(PlanState* node) {
  if (node->qual->evalfunc == EvaluateCountedFilter) return;
  auto* counted = static_cast<CountedFilter*>(
      MemoryContextAllocZero(node->state->es_query_cxt, sizeof(CountedFilter)));
  counted->state.type = T_ExprState;
  counted->state.flags = EEO_FLAG_IS_QUAL;
  counted->state.expr = node->qual->expr;
  counted->state.parent = node;
  counted->state.evalfunc = EvaluateCountedFilter;
  counted->filter = node->qual;
  node->qual = &counted->state;
}

bool NeedsCounting(PlanState* node) {
  switch (nodeTag(node)) {
    case T_BitmapHeapScanState:
    case T_IndexOnlyScanState:
    case T_IndexScanState:
    case T_SampleScanState:
    case T_SeqScanState:
    case T_TidRangeScanState:
    case T_TidScanState:
      return reinterpret_cast<ScanState*>(node)->ss_currentRelation->rd_tableam ==
             GetHeapamTableAmRoutine();
    case T_ForeignScanState:
      return true;
    default:
      return false;
  }
}

bool MeterNode(PlanState* node, void* every_node) {
  if (!NeedsCounting(node)) {
    if (*static_cast<bool*>(every_node)) node->ExecProcNode = NextRowTicked;
  } else if (node->qual != nullptr) {
    CountInFilter(node);
  } else {
    node->ExecProcNode = NextRowCounted;
  }
  pg::VisitChildPlanStates(node, MeterNode, every_node);
  return false;
}

Node* SelectForCopy(Relation table, List* column_names) {
  TupleDesc descriptor = RelationGetDescr(table);
  SelectStmt* select = makeNode(SelectStmt);
  List* columns = CopyGetAttnums(descriptor, table, column_names);
  for (int i = 0; i < list_length(columns); ++i) {
    const char* name = NameStr(TupleDescAttr(descriptor, list_nth_int(columns, i) - 1)->attname);
    ColumnRef* column = makeNode(ColumnRef);
    column->fields = lappend(NIL, makeString(pstrdup(name)));
    column->location = -1;
    ResTarget* target = makeNode(ResTarget);
    target->val = reinterpret_cast<Node*>(column);
    target->location = -1;
    select->targetList = lappend(select->targetList, target);
  }
  RangeVar* source = makeRangeVar(get_namespace_name(RelationGetNamespace(table)),
                                  pstrdup(RelationGetRelationName(table)), -1);
  source->inh = false;
  select->fromClause = lappend(NIL, source);
  return reinterpret_cast<Node*>(select);
}

}  // namespace

void MeterPlan(PlanState* plan, bool every_node) { MeterNode(plan, &every_node); }

PlannedStmt* WithMeterableCopy(PlannedStmt* statement) {
  if (!IsA(statement->utilityStmt, CopyStmt)) return statement;
  CopyStmt* copy = castNode(CopyStmt, statement->utilityStmt);
  if (copy->is_from || copy->relation == nullptr) return statement;
  Relation table = table_openrv(copy->relation, AccessShareLock);
  if (table->rd_rel->relkind == RELKIND_RELATION &&
      table->rd_tableam == GetHeapamTableAmRoutine()) {
    statement = static_cast<PlannedStmt*>(copyObjectImpl(statement));
    copy = castNode(CopyStmt, statement->utilityStmt);
    copy->query = SelectForCopy(table, copy->attlist);
    copy->relation = nullptr;
    copy->attlist = NIL;
  }
  table_close(table, NoLock);
  return statement;
}

}  // namespace columnar::workload
