#include "views/ddl/triggers.h"

#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/identity.h"
#include "views/compute/row_rights.h"
#include "views/ddl/create_storage.h"
#include "views/definition/definition.h"
#include "views/definition/program.h"
#include "views/upkeep/repair.h"
#include "views/upkeep/restore.h"
#include "views/write/capture.h"

namespace columnar::views {
namespace {

bool is_unfollowing = false;

ObjectAddress AddressOf(Oid catalog, Oid object) { return {catalog, object, 0}; }

void AddDependency(ObjectAddress dependent, ObjectAddress referenced, DependencyType type) {
  recordDependencyOn(&dependent, &referenced, type);
}

struct TriggerShape {
  int timing;
  int event;
  Node* row_condition;  // null for a statement trigger
};

ObjectAddress AddInternalTrigger(const Marker& marker, Oid source, Oid table, TriggerShape shape) {
  CreateTrigStmt* statement = makeNode(CreateTrigStmt);
  statement->trigname = pstrdup("continuous_view");
  statement->funcname = ListOf({makeString(pstrdup("follow_table"))});
  statement->args =
      ListOf({makeString(psprintf("%u", marker.state)), makeString(psprintf("%u", source))});
  statement->row = shape.row_condition != nullptr;
  statement->timing = static_cast<int16>(shape.timing);
  statement->events = static_cast<int16>(shape.event);
  const ObjectAddress trigger =
      CreateTriggerFiringOn(statement, nullptr, table, InvalidOid, InvalidOid, InvalidOid,
                            OidOf(OwnFunction::kFollowTable), InvalidOid, shape.row_condition, true,
                            false, TRIGGER_FIRES_ALWAYS);
  if (OidIsValid(source)) {
    AddDependency(trigger, AddressOf(TriggerRelationId, marker.trigger), DEPENDENCY_AUTO);
  }
  CommandCounterIncrement();
  return trigger;
}

// Dropping the view drops its other relations, and the query's dependencies are the view's. The
// states hang from a trigger, because the view's rule depends on them: pg_dump
// would see a loop, but it does not see internal triggers.
void TieRelations(const Marker& marker) {
  const ObjectAddress view = AddressOf(RelationRelationId, marker.view);
  AddDependency(AddressOf(RelationRelationId, marker.definition), view, DEPENDENCY_INTERNAL);
  AddDependency(AddressOf(RelationRelationId, marker.marks), view, DEPENDENCY_AUTO);
  const ObjectAddress anchor = AddInternalTrigger(
      marker, InvalidOid, marker.marks, {TRIGGER_TYPE_AFTER, TRIGGER_TYPE_INSERT, nullptr});
  AddDependency(AddressOf(RelationRelationId, marker.state), anchor, DEPENDENCY_AUTO);
  // pg_dump puts off a query that relies on a primary key, and the marker must come after it.
  AddDependency(
      AddressOf(TriggerRelationId, marker.trigger),
      AddressOf(RewriteRelationId, get_rewrite_oid(marker.definition, ViewSelectRuleName, false)),
      DEPENDENCY_NORMAL);
}

[[noreturn]] void RefuseSource(Oid relation, const char* reason, const char* hint = nullptr) {
  ereport(
      ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
      errmsg("a continuous view cannot follow \"%s\", which %s", get_rel_name(relation), reason),
      hint != nullptr ? errhint("%s", hint) : 0);
}

void CheckSource(const ContinuousView& view, Oid source) {
  const ObjectType type = get_relkind_objtype(get_rel_relkind(source));
  aclcheck_error(pg_class_aclcheck(source, GetUserId(), ACL_TRIGGER), type, get_rel_name(source));
  if (IsViewStorage(source)) RefuseSource(source, "is part of another continuous view");
  if (type != OBJECT_VIEW) return CheckFollowable(view, source);
  if (source != view.sources.driver || list_member_oid(view.sources.joined, source)) {
    RefuseSource(source, "is a view and not the left-most relation");
  }
  if (!OidIsValid(StatesReadBy(source))) {
    RefuseSource(source, "is an ordinary view or has a target",
                 "Define it on a table, or on a continuous view without a target.");
  }
  if (const ContinuousView* inner = InnerView(view);
      inner != nullptr && inner->options.security_invoker) {
    RefuseSource(source, "has security_invoker");
  }
  if (view.inserts_only) {
    RefuseSource(
        source, "is a view, for inserts only",
        "A view on a view takes neither target, populate = false nor follow_joins = false.");
  }
}

// Building a view on a view may read the tables below. Whoever truncates one of those goes on to
// write the inner view's states, so they are locked before those are.
void LockTablesBelow(const ContinuousView& view) {
  check_stack_depth();
  const ContinuousView* inner = view.sources.driver_is_view ? InnerView(view) : nullptr;
  if (inner == nullptr) return;
  LockTablesBelow(*inner);
  for (const Oid source : Each<Oid>(AllSources(*inner))) {
    LockRelationOid(source, AccessShareLock);
    find_all_inheritors(source, AccessShareLock, nullptr);
  }
}

// Anybody could write such a trigger by hand, and it would run one owner's query as another.
void CheckOwnership(const ContinuousView& view) {
  for (const Oid relation : {view.view, view.definition, view.state, view.marks}) {
    LockRelationOid(relation, AccessShareLock);
    const bool has_same_owner = RelationOwner(relation) == view.owner;
    const int markers = list_length(
        TriggersDependingOn(RelationRelationId, relation, OwnFunction::kContinuousView));
    if (!pg::CurrentUserOwnsRelation(relation)) pg::RelationNotOwned(relation);
    if (!has_same_owner || (relation != view.view && markers != 1) ||
        FindMarker(relation)->state != view.state) {
      ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
              errmsg("\"%s\" cannot be part of continuous view \"%s\"", get_rel_name(relation),
                     get_rel_name(view.view)));
    }
  }
}

}  // namespace

void CheckSources(const ContinuousView& view) {
  CheckSource(view, view.sources.driver);
  if (view.inserts_only) return;
  ErrorContextCallback context = {error_context_stack,
                                  [](void*) {
                                    errcontext(
                                        "following a joined relation, which follow_joins = false "
                                        "would only read at each insert");
                                  },
                                  nullptr};
  error_context_stack = &context;
  for (const Oid joined : Each<Oid>(view.sources.joined)) CheckSource(view, joined);
  error_context_stack = context.previous;
}

void CheckFollowable(const ContinuousView& view, Oid table) {
  const char kind = get_rel_relkind(table);
  if (kind == RELKIND_FOREIGN_TABLE) {
    RefuseSource(table, "is a foreign table", "Create the view on the server that has the rows.");
  }
  if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) {
    RefuseSource(table, "is not a table");
  }
  if (IsCatalogRelationOid(table)) RefuseSource(table, "is a system catalog");
  if (kind == RELKIND_RELATION && find_inheritance_children(table, NoLock) != NIL) {
    RefuseSource(table, "has inheritance children", "Use partitions.");
  }
  if (table == view.target) RefuseSource(table, "is also its target");
  if (get_rel_persistence(table) == RELPERSISTENCE_TEMP) RefuseSource(table, "is temporary");
}

void CreateMarker(const ContinuousView& view) {
  StringInfoData sql;
  initStringInfo(&sql);
  appendStringInfo(&sql,
                   "CREATE TRIGGER continuous_view AFTER INSERT OR UPDATE OR DELETE ON %s "
                   "WHEN (columnar.view_relations('%u', '%u', '%u'",
                   QualifiedName(view.state), view.view, view.definition, view.marks);
  // So that a parallel restore loads the tables before it creates the trigger.
  List* sources = list_append_unique_oid(list_copy(view.sources.joined), view.sources.driver);
  for (const Oid source : Each<Oid>(list_truncate(sources, FUNC_MAX_ARGS - 3))) {
    appendStringInfo(&sql, ", '%u'::pg_catalog.regclass", source);
  }
  const char* separator = ")) EXECUTE FUNCTION columnar.continuous_view(";
  for (auto* argument : Each<String*>(EncodeViewOptions(view.options))) {
    appendStringInfo(&sql, "%s%s", separator, quote_literal_cstr(argument->sval));
    separator = ", ";
  }
  RunStatement(psprintf("%s)", sql.data));
}

void ArmView(Oid state) {
  const ContinuousView& view = *FindViewByState(state);
  CheckOwnership(view);
  CheckSources(view);
  if (const char* obstacle = DependenceOf(view.query).obstacle) RefuseToMaintain(obstacle);
  const Marker& marker = *FindMarker(state);
  TieRelations(marker);
  SetTriggerFiresAlways(marker.trigger);
  LockTablesBelow(view);
  for (const Oid source : Each<Oid>(FollowedSources(view))) {
    // This waits for the transactions that are writing without the triggers.
    LockRelationOid(source, ShareRowExclusiveLock);
    for (const Oid table : Each<Oid>(find_all_inheritors(source, ShareRowExclusiveLock, nullptr))) {
      // A statement that is under way here would go on without the triggers.
      Relation opened = table_open(table, NoLock);
      CheckTableNotInUse(opened, "CREATE VIEW");
      table_close(opened, NoLock);
      FollowTable(view, source, table);
    }
  }
  if (IsBinaryUpgrade) return;
  if (IsRestoreSession()) NoteRestoredMarker(view);
  MatchPersistence(view);
  // The data may come from a later dump than the schema.
  if (LacksPackColumns(view)) TryToAddPackColumns(view);
  // Restored live states are not trusted, since the table's rows may have been left out.
  if (!view.inserts_only) StartBuilding(view);
}

// Writers lock their table and then the states. PostgreSQL would come to the table last.
void LockFollowedTables(const Marker& marker) {
  LockRelationOid(marker.view, AccessExclusiveLock);
  List* tables = NIL;
  for (auto* trigger : Each<TriggerRow*>(
           TriggersDependingOn(TriggerRelationId, marker.trigger, OwnFunction::kFollowTable))) {
    LockRelationOid(atooid(trigger->arguments[1]), AccessExclusiveLock);
    tables = lappend_oid(tables, trigger->table);
  }
  for (const Oid table : Each<Oid>(tables)) LockRelationOid(table, AccessExclusiveLock);
}

void DisarmView(const Marker& marker) {
  deleteDependencyRecordsForSpecific(RelationRelationId, marker.definition, DEPENDENCY_INTERNAL,
                                     RelationRelationId, marker.view);
  deleteDependencyRecordsForSpecific(RelationRelationId, marker.marks, DEPENDENCY_AUTO,
                                     RelationRelationId, marker.view);
  deleteDependencyRecordsForClass(RelationRelationId, marker.state, TriggerRelationId,
                                  DEPENDENCY_AUTO);
  CommandCounterIncrement();
  UnfollowTable(marker.state, InvalidOid, marker.marks);
}

void FollowTable(const ContinuousView& view, Oid source, Oid table) {
  CheckFollowable(view, table);
  const Marker& marker = *FindMarker(view.state);
  // A partition's rows are taken out of the view while they can still be read.
  AddInternalTrigger(
      marker, source, table,
      {table == source ? TRIGGER_TYPE_AFTER : TRIGGER_TYPE_BEFORE, TRIGGER_TYPE_TRUNCATE, nullptr});
  // An inner view reports its changes itself.
  const bool is_inner_view =
      source != view.sources.driver && !list_member_oid(view.sources.joined, source);
  if (is_inner_view || get_rel_relkind(table) != RELKIND_RELATION) return;
  for (const int event : {TRIGGER_TYPE_INSERT, TRIGGER_TYPE_UPDATE, TRIGGER_TYPE_DELETE}) {
    // A delete from a partition may be the first half of a move.
    const bool tells_of_moves = event == TRIGGER_TYPE_DELETE && table != source;
    if (view.inserts_only && event != TRIGGER_TYPE_INSERT && !tells_of_moves) continue;
    AddInternalTrigger(marker, source, table,
                       {TRIGGER_TYPE_AFTER, event, CaptureCondition(view, source, table, event)});
  }
}

void UnfollowTable(Oid state, Oid source, Oid table) {
  is_unfollowing = true;
  PG_TRY();
  {
    for (auto* trigger : Each<TriggerRow*>(TriggersOn(table, OwnFunction::kFollowTable))) {
      if (trigger->is_internal && atooid(trigger->arguments[0]) == state &&
          atooid(trigger->arguments[1]) == source) {
        const ObjectAddress address = AddressOf(TriggerRelationId, trigger->oid);
        performDeletion(&address, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
      }
    }
  }
  PG_FINALLY();
  { is_unfollowing = false; }
  PG_END_TRY();
}

bool IsUnfollowing() { return is_unfollowing; }

}  // namespace columnar::views
