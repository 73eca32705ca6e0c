#include "views/write/row_moves.h"

#include "pg/compat_views.h"
#include "pg/hooks.h"
#include "pg/nodes.h"

namespace columnar::views {
namespace {

ExecProcNodeMtd execute_modify_table = nullptr;
// The innermost node that is running, of the statements that can move rows.
ModifyTableState* running_modification = nullptr;

// Logical replication has no such node, but makes a command of each row.
struct ReplicatedDelete {
  TransactionId transaction;
  CommandId command;
  Oid table;
};
ReplicatedDelete replicated_delete = {};

TupleTableSlot* ExecuteNotedModification(PlanState* node) {
  ModifyTableState* const outer = running_modification;
  TupleTableSlot* volatile row = nullptr;
  running_modification = castNode(ModifyTableState, node);
  PG_TRY();
  { row = execute_modify_table(node); }
  PG_FINALLY();
  { running_modification = outer; }
  PG_END_TRY();
  return row;
}

bool CanMoveRows(const ModifyTableState& node) {
  return (node.operation == CMD_UPDATE || node.operation == CMD_MERGE) &&
         node.rootResultRelInfo->ri_RelationDesc->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
}

void WatchModifications(const QueryDesc& query) {
  List* nodes = list_copy(query.estate->es_auxmodifytables);
  if (IsA(query.planstate, ModifyTableState)) nodes = lappend(nodes, query.planstate);
  bool can_move = false;
  for (auto* node : Each<ModifyTableState*>(nodes)) can_move |= CanMoveRows(*node);
  // One of them may run inside another.
  for (auto* node : Each<PlanState*>(can_move ? nodes : NIL)) {
    execute_modify_table = node->ExecProcNodeReal;
    ExecSetExecProcNode(node, ExecuteNotedModification);
  }
}

[[gnu::hot]] void StartWatchingMoves(const pg::StartCall& call) {
  call.Run();
  const PlannedStmt& plan = *call.query->plannedstmt;
  if (plan.hasModifyingCTE || plan.commandType == CMD_UPDATE || plan.commandType == CMD_MERGE) {
    WatchModifications(*call.query);
  }
}

}  // namespace

void NoteDeletedRow(Oid table) {
  if (!IsLogicalWorker()) return;
  replicated_delete = {GetTopTransactionId(), GetActiveSnapshot()->curcid, table};
}

Oid OriginOfInsertedRow(MemoryContext statement_memory) {
  const ModifyTableState* node = running_modification;
  if (node != nullptr && node->ps.state->es_query_cxt == statement_memory) {
    // MERGE has an old row for every action but INSERT.
    const bool is_move = CanMoveRows(*node) && (node->operation == CMD_UPDATE ||
                                                node->ps.ps_ExprContext->ecxt_scantuple != nullptr);
    return is_move ? RelationGetRelid(node->resultRelInfo[node->mt_lastResultIndex].ri_RelationDesc)
                   : InvalidOid;
  }
  const bool follows_delete = OidIsValid(replicated_delete.table) &&
                              replicated_delete.transaction == GetTopTransactionId() &&
                              replicated_delete.command == GetActiveSnapshot()->curcid;
  return follows_delete ? replicated_delete.table : InvalidOid;
}

void InitRowMoves() { pg::AroundExecutorStart(pg::Phase::kViews, StartWatchingMoves); }

}  // namespace columnar::views
