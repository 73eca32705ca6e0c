#include "views/ddl/view_ddl.h"

#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/identity.h"
#include "views/ddl/create_storage.h"
#include "views/ddl/create_view.h"
#include "views/ddl/triggers.h"
#include "views/definition/definition.h"
#include "views/definition/time_key.h"
#include "views/upkeep/activity.h"
#include "views/upkeep/fold.h"
#include "views/upkeep/history.h"
#include "views/upkeep/maintenance.h"
#include "views/upkeep/retention.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

[[noreturn]] void RefuseToChangeStorage(const Marker& marker, const char* name) {
  ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
          errmsg("cannot change \"%s\", which is part of continuous view \"%s\"", name,
                 get_rel_name(marker.view)));
}

// Null unless `name` is one of a view's hidden relations.
const Marker* MarkerOfStorage(const RangeVar* name) {
  const Oid relation = RangeVarGetRelid(name, NoLock, true);
  const Marker* marker = OidIsValid(relation) ? FindMarker(relation) : nullptr;
  return marker != nullptr && marker->view != relation ? marker : nullptr;
}

// Leaves PostgreSQL's own options in the command. Returns whether there were others.
bool TakeChangedOptions(AlterTableCmd* command, ViewOptions* options) {
  const bool is_reset = command->subtype == AT_ResetRelOptions;
  List* others = NIL;
  for (auto* option : Each<DefElem*>(castNode(List, command->def))) {
    const char* name = option->defname;
    if (strcmp(name, "retention") == 0 || strcmp(name, "keep_history") == 0 ||
        strcmp(name, "time_column") == 0 || strcmp(name, "security_invoker") == 0) {
      SetViewOption(options, option, is_reset);
    } else if (IsViewOption(name)) {
      ereport(
          ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("cannot change option \"%s\" of a continuous view", name),
          errhint(
              "Only retention, time_column, keep_history and security_invoker can be changed."));

    } else if (!is_reset && (strcmp(name, "fillfactor") == 0 ||
                             strncmp(name, "autovacuum_", strlen("autovacuum_")) == 0)) {
      ereport(
          ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("a continuous view has no option \"%s\"", name),
          errhint(
              "Set it on the table that the column states of columnar.continuous_views names."));
    } else {
      others = lappend(others, option);
    }
  }
  const bool has_ours = list_length(others) != list_length(castNode(List, command->def));
  command->def = AsNode(others);
  return has_ours;
}

void ChangeOptions(const Marker& marker, const ViewOptions& options) {
  const ContinuousView& view = *LockView(marker.view, true);
  CheckRetention(view, options);
  if (options.security_invoker) PrepareForInvokers(view);
  SetTriggerArguments(marker.trigger, EncodeViewOptions(options));
  // Retention may have been adding some while it was switched off.
  if (!options.keep_history || !marker.options.keep_history) DeleteHistory(view);
  // It decides whether the buckets that the inner view hides are counted.
  if (view.sources.driver_is_view && options.keep_history != marker.options.keep_history)
    MarkWholeView(view, Barrier::kPlain);
  ReportHeldBuckets(*FindViewByState(view.state));
  NoteWrites(view.state, {.rows = 0, .span = {}, .has_marks = true});
}

void PassOnOwner(const Marker& marker) {
  const Oid owner = RelationOwner(marker.view);
  for (const Oid relation : {marker.definition, marker.state, marker.marks}) {
    ATExecChangeOwner(relation, owner, true, AccessExclusiveLock);
  }
}

}  // namespace

void AlterContinuousView(const pg::UtilityCall& call, const Marker& marker) {
  auto* statement = Copy(castNode(AlterTableStmt, call.statement()));
  AlterTableLookupRelation(statement, AlterTableGetLockLevel(statement->cmds));
  // Read again under the lock.
  const Marker* current = FindMarker(marker.view);
  if (current == nullptr) return call.Run();
  ViewOptions options = current->options;
  bool changes_options = false;
  bool changes_owner = false;
  const char* tablespace = nullptr;
  for (auto* command : Each<AlterTableCmd*>(list_copy(statement->cmds))) {
    if (command->subtype == AT_SetTableSpace) {
      tablespace = command->name;
      statement->cmds = list_delete_ptr(statement->cmds, command);
    }
    changes_owner |= command->subtype == AT_ChangeOwner;
    if (command->subtype == AT_SetRelOptions || command->subtype == AT_ResetRelOptions) {
      changes_options |= TakeChangedOptions(command, &options);
    }
  }
  pg::RunInstead(call, statement);
  if (changes_owner) PassOnOwner(*current);
  if (changes_options) ChangeOptions(*current, options);
  if (tablespace != nullptr) MoveStorage(*LockView(current->view, true), tablespace);
}

void DropViews(const pg::UtilityCall& call) {
  auto* statement = Copy(castNode(DropStmt, call.statement()));
  List* continuous = NIL;
  for (auto* name : Each<List*>(statement->objects)) {
    const Oid view = ContinuousViewNamed(makeRangeVarFromNameList(name));
    if (!OidIsValid(view)) continue;
    continuous = lappend(continuous, name);
    if (pg::CurrentUserOwnsRelation(view)) LockFollowedTables(*FindMarker(view));
  }
  if (continuous == NIL || statement->removeType == OBJECT_VIEW) return call.Run();
  // What CREATE MATERIALIZED VIEW made, DROP MATERIALIZED VIEW removes.
  auto* of_views = Copy(statement);
  of_views->removeType = OBJECT_VIEW;
  of_views->objects = continuous;
  statement->objects = list_difference_ptr(statement->objects, continuous);
  if (statement->objects != NIL) pg::RunInstead(call, statement);
  pg::RunInstead(call, of_views);
}

void CreateTriggerOrMarker(const pg::UtilityCall& call) {
  const auto* statement = castNode(CreateTrigStmt, call.statement());
  CheckNotStorage(statement->relation);
  const bool is_marker =
      LookupFuncName(statement->funcname, 0, nullptr, true) == OidOf(OwnFunction::kContinuousView);
  call.Run();
  if (!is_marker) return;
  CommandCounterIncrement();
  ArmView(RangeVarGetRelid(statement->relation, NoLock, false));
}

void CheckAlterStorage(const AlterTableStmt& statement, const Marker& marker) {
  for (auto* command : Each<AlterTableCmd*>(statement.cmds)) {
    switch (command->subtype) {
      case AT_SetRelOptions:
      case AT_ResetRelOptions:
      case AT_SetStatistics:
      case AT_SetCompression:
      case AT_SetTableSpace:
      case AT_ClusterOn:
      case AT_EnableAlwaysTrig:
      case AT_EnableTrigAll:
      case AT_DisableTrigAll:
        break;
      default:
        RefuseToChangeStorage(marker, statement.relation->relname);
    }
  }
}

void CheckCreateIndex(const IndexStmt& statement) {
  if (OidIsValid(ContinuousViewNamed(statement.relation))) {
    ereport(
        ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
        errmsg("cannot create index on continuous view \"%s\"", statement.relation->relname),
        errdetail("Its rows are merged when they are read, and are indexed by their time already."),
        errhint("Write to a table with the option target, and index that."));
  }
  const Marker* marker = MarkerOfStorage(statement.relation);
  if (marker == nullptr) return;
  // A restore may come to the index on the time key after the marker.
  const auto* column = linitial_node(IndexElem, statement.indexParams);
  if (RangeVarGetRelid(statement.relation, NoLock, true) != marker->state ||
      list_length(statement.indexParams) != 1 || column->expr != nullptr ||
      column->opclass != NIL || statement.unique || statement.whereClause != nullptr ||
      strcmp(statement.accessMethod, "btree") != 0) {
    RefuseToChangeStorage(*marker, statement.relation->relname);
  }
}

void CheckCreateRule(const RuleStmt& statement) {
  CheckNotStorage(statement.relation);
  if (statement.event == CMD_SELECT) {
    CheckNotReplaced(RangeVarGetRelid(statement.relation, NoLock, true));
  }
}

void CheckNotStorage(const RangeVar* relation) {
  if (const Marker* marker = MarkerOfStorage(relation)) {
    RefuseToChangeStorage(*marker, relation->relname);
  }
}

// As pg_restore --clean does, before it drops the relations one by one.
void BeforeDroppingTrigger(const DropStmt& statement) {
  List* name = linitial_node(List, statement.objects);
  const RangeVar* table =
      makeRangeVarFromNameList(list_truncate(list_copy(name), list_length(name) - 1));
  const Oid relation = RangeVarGetRelid(table, NoLock, true);
  if (!OidIsValid(relation) || !pg::CurrentUserOwnsRelation(relation)) return;
  const TriggerRow* trigger = ReadTrigger(get_trigger_oid(relation, strVal(llast(name)), true));
  if (trigger == nullptr) return;
  if (trigger->is_internal && trigger->function == OidOf(OwnFunction::kFollowTable)) {
    const Marker* owner = FindMarker(atooid(trigger->arguments[0]));
    ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
            errmsg("cannot drop trigger \"%s\" because a continuous view requires it",
                   strVal(llast(name))),
            owner != nullptr ? errhint("You can drop view %s instead.", QualifiedName(owner->view))
                             : 0);
  }
  const Marker* marker = MarkerOfStorage(table);
  if (marker == nullptr || trigger->oid != marker->trigger) return;
  LockFollowedTables(*marker);
  DisarmView(*marker);
}

}  // namespace columnar::views
