#include "views/init.h"

#include "pg/hooks.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/ddl/create_view.h"
#include "views/ddl/refresh_interval.h"
#include "views/ddl/source_ddl.h"
#include "views/ddl/view_ddl.h"
#include "views/read/marks.h"
#include "views/read/state_scan.h"
#include "views/upkeep/activity.h"
#include "views/write/pending.h"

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
    CheckAlterStorage(statement, *marker);
  }
  BeforeAlteringTable(statement, relation);
  call.Run();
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

bool MayConcernViews(const Node* statement) {
  return IsA(statement, ViewStmt) || IsA(statement, CreateTableAsStmt) ||
         IsA(statement, AlterTableStmt) || IsA(statement, DropStmt) ||
         IsA(statement, CreateTrigStmt) || IsA(statement, IndexStmt) ||
         IsA(statement, TruncateStmt) || IsA(statement, RuleStmt) || IsA(statement, AlterEnumStmt);
}

void ProcessViewStatement(const pg::UtilityCall& call) {
  Node* statement = call.statement();
  // In a read-only transaction, PostgreSQL's own refusal comes first.
  if (!MayConcernViews(statement) || XactReadOnly || IsInParallelMode() || !IsInstalled()) {
    return call.Run();
  }
  if (IsA(statement, ViewStmt)) return CreateView(call);
  if (IsA(statement, AlterTableStmt)) return ProcessAlterTable(call);
  if (IsA(statement, DropStmt)) return ProcessDrop(call);
  if (IsA(statement, CreateTrigStmt)) return CreateTriggerOrMarker(call);
  if (IsA(statement, CreateTableAsStmt) &&
      castNode(CreateTableAsStmt, statement)->objtype == OBJECT_MATVIEW) {
    return CreateContinuousOrMaterializedView(call);
  }
  if (IsA(statement, IndexStmt)) CheckCreateIndex(*castNode(IndexStmt, statement));
  if (IsA(statement, RuleStmt)) CheckCreateRule(*castNode(RuleStmt, statement));
  if (IsA(statement, TruncateStmt)) {
    for (auto* table : Each<RangeVar*>(castNode(TruncateStmt, statement)->relations)) {
      CheckNotStorage(table);
    }
  }
  call.Run();
  if (IsA(statement, AlterEnumStmt) && castNode(AlterEnumStmt, statement)->oldVal != nullptr) {
    AfterRenamingEnumValue();
  }
}

void ProcessViewUtility(const pg::UtilityCall& call) {
  const Node* statement = call.statement();
  const bool is_load = IsA(statement, CopyStmt) && castNode(CopyStmt, call.statement())->is_from;
  const bool is_transaction_control = IsA(statement, TransactionStmt);
  const CommandId first_command = is_load ? GetCurrentCommandId(false) : InvalidCommandId;
  ProcessViewStatement(call);
  if (is_load) ApplyPending(first_command);
  if (!is_transaction_control) FinishSourceChanges();
}

}  // namespace

void InitViews() {
  InitOwnFunctions();
  InitViewCatalog();
  InitActivity();
  InitMarks();
  InitPending();
  InitStatePath();
  InitSourceDdl();
  pg::AroundUtility(pg::Phase::kViews, ProcessViewUtility);
}

}  // namespace columnar
