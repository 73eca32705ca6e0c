#include "views/init.h"

#include "pg/guard.h"
#include "views/activity.h"
#include "views/create_view.h"
#include "views/marks.h"
#include "views/nodes.h"
#include "views/pending.h"
#include "views/refresh_interval.h"
#include "views/source_ddl.h"
#include "views/state_scan.h"
#include "views/view_catalog.h"
#include "views/view_ddl.h"

namespace columnar {

using namespace views;

namespace {

ProcessUtility_hook_type utility_after_views = nullptr;

void ProcessAlterTable(const UtilityCall& call) {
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

void ProcessDrop(const UtilityCall& call) {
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

void ProcessViewStatement(const UtilityCall& call) {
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

void ProcessViewUtility(PlannedStmt* planned, const char* text, bool is_read_only,
                        ProcessUtilityContext context, ParamListInfo parameters,
                        QueryEnvironment* environment, DestReceiver* destination,
                        QueryCompletion* completion) {
  const Node* statement = planned->utilityStmt;
  const bool is_load =
      IsA(statement, CopyStmt) && castNode(CopyStmt, planned->utilityStmt)->is_from;
  const bool is_transaction_control = IsA(statement, TransactionStmt);
  const CommandId first_command = is_load ? GetCurrentCommandId(false) : InvalidCommandId;
  pg::Entry([&] {
    ProcessViewStatement({utility_after_views, planned, text, is_read_only, context, parameters,
                          environment, destination, completion});
    if (is_load) ApplyPending(first_command);
    if (!is_transaction_control) FinishSourceChanges();
  });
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
  utility_after_views =
      ProcessUtility_hook != nullptr ? ProcessUtility_hook : standard_ProcessUtility;
  ProcessUtility_hook = ProcessViewUtility;
}

}  // namespace columnar
