#include "table/write/insert_select.h"

#include "encoding/column_encoding.h"
#include "pg/compat_load.h"
#include "pg/guard.h"
#include "pg/hooks.h"
#include "table/access_method.h"
#include "table/write/batch_insert.h"
#include "table/write/batch_source.h"
#include "table/write/nested_queries.h"

namespace columnar {
namespace {

bool IsBulkInsert(Query* query) {
  // Where there is nothing to select from, only a function that returns a set makes many rows.
  if (query->commandType != CMD_INSERT ||
      (query->jointree->fromlist == NIL && !query->hasTargetSRFs) || query->onConflict != nullptr ||
      query->returningList != NIL || query->withCheckOptions != NIL || query->hasModifyingCTE) {
    return false;
  }
  return IsColumnar(rt_fetch(query->resultRelation, query->rtable)->relid) &&
         !MaySeeOwnRows(reinterpret_cast<Node*>(query));
}

// The finding is kept with the plan as a dependency on access methods, which the plan cache copies
// but never acts on.
bool IsMarkedAsBulkInsert(const PlannedStmt& plan) {
  return plan.invalItems != NIL && llast_node(PlanInvalItem, plan.invalItems)->cacheId == AMOID;
}

[[gnu::hot]] PlannedStmt* PlanBulkInsert(const pg::PlannerCall& call) {
  const bool is_bulk = IsBulkInsert(call.query);
  PlannedStmt* plan = call.Run();
  if (is_bulk) {
    PlanInvalItem* mark = makeNode(PlanInvalItem);
    mark->cacheId = AMOID;
    plan->invalItems = lappend(plan->invalItems, mark);
  }
  return plan;
}

// Whether the source's rows are the table's as they are. A dropped column is a NULL of any type.
bool YieldsRowsOf(const Plan& source, TupleDesc table) {
  if (list_length(source.targetlist) != table->natts) return false;
  for (int i = 0; i < table->natts; ++i) {
    const TargetEntry* entry = list_nth_node(TargetEntry, source.targetlist, i);
    const FormData_pg_attribute& attribute = *TupleDescAttr(table, i);
    auto* value = reinterpret_cast<Node*>(entry->expr);
    const bool fits = attribute.attisdropped || attribute.attgenerated != '\0'
                          ? IsA(value, Const) && castNode(Const, value)->constisnull
                          : exprType(value) == attribute.atttypid;
    if (entry->resjunk || !fits) return false;
  }
  return true;
}

void InsertSlotsFrom(PlanState* source, BatchInsert& insert) {
  for (bool has_more = true; has_more; insert.Deliver()) {
    pg::Call([&] {
      while (!insert.HasStagedEnough()) {
        ResetPerTupleExprContext(source->state);
        TupleTableSlot* row = ExecProcNode(source);
        has_more = !TupIsNull(row);
        if (!has_more) return;
        slot_getallattrs(row);
        insert.Stage(row->tts_values, row->tts_isnull);
      }
    });
  }
}

void InsertBatchesFrom(PlanState* source, BatchInsert& insert) {
  batch_source->Read(source, [&](RowBatch& rows, uint32_t count) {
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      // Only the NULLs that stand for a dropped or generated column can be of another kind.
      const ValueKind kind = insert.types()[i].kind;
      if (rows.columns[i].kind != kind) SetAllNull(kind, count, rows.columns[i]);
    }
    insert.Add(rows, count);
  });
}

TupleTableSlot* RunBulkInsert(PlanState* node) {
  auto* modify = castNode(ModifyTableState, node);
  if (modify->mt_done) return nullptr;
  pg::Entry([&] {
    BatchInsert insert(node->state, modify->resultRelInfo, {node->state->es_output_cid});
    PlanState* source = outerPlanState(node);
    if (batch_source != nullptr && batch_source->CanRead(source)) {
      InsertBatchesFrom(source, insert);
    } else {
      InsertSlotsFrom(source, insert);
    }
    insert.Finish();
    if (modify->canSetTag) node->state->es_processed += insert.rows();
  });
  modify->mt_done = true;
  return nullptr;
}

[[gnu::hot]] void StartBulkInsert(const pg::StartCall& call) {
  call.Run();
  PlanState* top = call.query->planstate;
  if (!IsMarkedAsBulkInsert(*call.query->plannedstmt) || !IsA(top, ModifyTableState) ||
      (call.flags & EXEC_FLAG_EXPLAIN_ONLY) != 0) {
    return;
  }
  Relation table = castNode(ModifyTableState, top)->resultRelInfo->ri_RelationDesc;
  if (BatchInsert::Accepts(table) && YieldsRowsOf(*outerPlan(top->plan), RelationGetDescr(table))) {
    ExecSetExecProcNode(top, RunBulkInsert);
  }
}

}  // namespace

void InitInsertSelect() {
  pg::AroundPlanner(pg::Phase::kExecution, PlanBulkInsert);
  pg::AroundExecutorStart(pg::Phase::kExecution, StartBulkInsert);
}

}  // namespace columnar
