#include "views/init.h"

#include "pg/hooks.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/ddl/changed_code.h"
#include "views/ddl/create_storage.h"
#include "views/ddl/create_view.h"
#include "views/ddl/materialized_syntax.h"
#include "views/ddl/refresh_interval.h"
#include "views/ddl/replace_view.h"
#include "views/ddl/restored_storage.h"
#include "views/ddl/source_ddl.h"
#include "views/ddl/view_ddl.h"
#include "views/packs/pack_layout.h"
#include "views/read/marks.h"
#include "views/read/state_scan.h"
#include "views/replication/first_copy.h"
#include "views/replication/unpublished_tables.h"
#include "views/upkeep/activity.h"
#include "views/upkeep/restore.h"
#include "views/write/arrivals.h"
#include "views/write/departures.h"
#include "views/write/direct_capture.h"
#include "views/write/pending.h"
#include "views/write/row_moves.h"

namespace columnar {

using namespace views;

namespace {

void ProcessAlterTable(const pg::UtilityCall& call) {
  const auto& statement = *castNode(AlterTableStmt, call.statement());
  const Oid relation = RangeVarGetRelid(statement.relation, NoLock, true);
  if (!OidIsValid(relation)) return call.Run();
  if (get_rel_relkind(relation) == RELKIND_MATVIEW) return AlterMaterializedViewOptions(call);
  if (const Marker* marker = FindMarker(relation)) {
    if (marker->view == relation) return AlterContinuousView(call, *marker);
    if (IsChangingStorage()) return call.Run();
    CheckAlterStorage(statement, *marker);
  }
  BeforeAlteringTable(statement, relation);
  const List* taken_apart = TakeApartViewsOfWidenedColumns(statement, relation);
  call.Run();
  RemakeViews(taken_apart);
  AfterAlteringTable(statement, relation);
}

void ProcessDrop(const pg::UtilityCall& call) {
  const auto& statement = *castNode(DropStmt, call.statement());
  const ObjectType type = statement.removeType;
  if (type == OBJECT_VIEW || type == OBJECT_MATVIEW) return DropViews(call);
  if (type == OBJECT_TABLE || type == OBJECT_SCHEMA) BeforeDroppingTables(statement);
  if (type == OBJECT_TRIGGER) BeforeDroppingTrigger(statement);
  call.Run();
}

void ProcessTruncate(const pg::UtilityCall& call) {
  for (auto* table : Each<RangeVar*>(castNode(TruncateStmt, call.statement())->relations))
    CheckNotStorage(table);
  call.Run();
  AfterTruncating();
}

void ProcessViewStatement(const pg::UtilityCall& call) {
  Node* statement = call.statement();
  if (Node* respelled = RespellForView(statement)) {
    pg::UtilityCall other = call;
    other.planned = PallocCopy(*call.planned);
    other.planned->utilityStmt = respelled;
    return ProcessViewStatement(other);
  }
  if (IsA(statement, IndexStmt)) CheckCreateIndex(*castNode(IndexStmt, statement));
  if (IsRestoreSession() && RunRestoringStatement(call)) return;
  switch (nodeTag(statement)) {
    case T_ViewStmt:
      return CreateView(call);
    case T_CreateTableAsStmt:
      if (castNode(CreateTableAsStmt, statement)->objtype != OBJECT_MATVIEW) return call.Run();
      return CreateContinuousOrMaterializedView(call);
    case T_RefreshMatViewStmt:
      return RefreshContinuousOrMaterializedView(call);
    case T_AlterTableStmt:
      return ProcessAlterTable(call);
    case T_DropStmt:
      return ProcessDrop(call);
    case T_DropOwnedStmt:
      BeforeDroppingOwned(*castNode(DropOwnedStmt, statement));
      return call.Run();
    case T_TruncateStmt:
      return ProcessTruncate(call);
    case T_CreateTrigStmt:
      return CreateTriggerOrMarker(call);
    case T_RuleStmt:
      CheckCreateRule(*castNode(RuleStmt, statement));
      return call.Run();
    default:
      return RunAndNoteChangedCode(call);
  }
}

// In a read-only transaction, PostgreSQL's own refusal comes first. A statement that controls the
// transaction may come when the catalogs cannot be read.
bool MayConcernViews(const Node* statement) {
  return !IsA(statement, TransactionStmt) && !XactReadOnly && !IsInParallelMode() && IsInstalled();
}

void ProcessViewUtility(const pg::UtilityCall& call) {
  const Node* statement = call.statement();
  const bool is_load = IsA(statement, CopyStmt) && castNode(CopyStmt, call.statement())->is_from;
  const bool is_transaction_control = IsA(statement, TransactionStmt);
  const CommandId first_command = is_load ? GetCurrentCommandId(false) : InvalidCommandId;
  if (MayConcernViews(statement)) {
    ProcessViewStatement(call);
  } else {
    call.Run();
  }
  if (is_load) FinishCommands(first_command);
  if (!is_transaction_control) FinishSourceChanges();
}

}  // namespace

void InitViews() {
  DefineCustomIntVariable("columnar.view_pack_threshold",
                          "The fewest states of a continuous view that are compressed together.",
                          nullptr, &view_pack_threshold, view_pack_threshold, 1, INT_MAX, PGC_SUSET,
                          0, nullptr, nullptr, nullptr);
  InitOwnFunctions();
  InitViewCatalog();
  InitActivity();
  InitMarks();
  InitPending();
  InitArrivals();
  InitDepartures();
  InitStatePath();
  InitSourceDdl();
  InitRowMoves();
  InitDirectCapture();
  InitRestoredStorage();
  InitUnpublishedTables();
  InitFirstCopy();
  pg::AroundUtility(pg::Phase::kViews, ProcessViewUtility);
}

}  // namespace columnar
