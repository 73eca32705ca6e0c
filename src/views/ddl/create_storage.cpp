#include "views/ddl/create_storage.h"

#include "pg/nodes.h"
#include "views/catalog/own_functions.h"
#include "views/compute/identity.h"
#include "views/definition/layout.h"
#include "views/definition/program.h"
#include "views/definition/storage_layout.h"

namespace columnar::views {
namespace {

// A crash empties an unlogged table, and must then empty the view too.
char PersistenceFor(const ContinuousView& view) {
  if (view.inserts_only) return RELPERSISTENCE_PERMANENT;
  for (const Oid source : Each<Oid>(FollowedSources(view))) {
    for (const Oid table : Each<Oid>(find_all_inheritors(source, AccessShareLock, nullptr))) {
      if (get_rel_persistence(table) == RELPERSISTENCE_UNLOGGED) return RELPERSISTENCE_UNLOGGED;
    }
  }
  return RELPERSISTENCE_PERMANENT;
}

void RevokeDefaultPrivileges(Oid relation, Oid owner) {
  Acl* granted = get_user_default_acl(OBJECT_TABLE, owner, get_rel_namespace(relation));
  if (granted == nullptr) return;
  Oid* roles = nullptr;
  const int count = aclmembers(granted, &roles);
  const char* grantees = "PUBLIC";
  for (int i = 0; i < count; ++i) {
    if (roles[i] == owner) continue;
    grantees = psprintf("%s, %s", grantees, quote_identifier(GetUserNameFromId(roles[i], false)));
  }
  RunStatement(psprintf("REVOKE ALL ON %s FROM %s", QualifiedName(relation), grantees));
}

Oid CreateHiddenRelation(const ContinuousView& view, const char* label, char kind, List* columns) {
  const Oid schema = get_namespace_oid(kStorageSchema, false);
  CreateStmt* statement = makeNode(CreateStmt);
  statement->relation =
      makeRangeVar(pstrdup(kStorageSchema),
                   ChooseRelationName(get_rel_name(view.view), nullptr, label, schema, false), -1);
  statement->tableElts = columns;
  if (kind == RELKIND_RELATION) {
    statement->relation->relpersistence = PersistenceFor(view);
    statement->accessMethod = pstrdup("heap");
  }
  const Oid relation = DefineRelation(statement, kind, view.owner, nullptr, nullptr).objectId;
  CommandCounterIncrement();
  if (kind == RELKIND_RELATION) NewRelationCreateToastTable(relation, 0);
  return relation;
}

List* OutputColumns(const Query* query) {
  List* columns = NIL;
  for (auto* output : Each<TargetEntry*>(query->targetList)) {
    if (output->resjunk) continue;
    Node* value = AsNode(output->expr);
    columns = lappend(columns, makeColumnDef(output->resname, exprType(value), exprTypmod(value),
                                             exprCollation(value)));
  }
  return columns;
}

}  // namespace

void CreateViewStorage(ContinuousView* view, Query* definition) {
  // Users may not create anything in that schema themselves.
  const SavedIdentity saved = Become(BOOTSTRAP_SUPERUSERID);
  PinSetting("default_tablespace", "");
  view->definition = CreateHiddenRelation(*view, "query", RELKIND_VIEW, OutputColumns(definition));
  StoreViewQuery(view->definition, definition, false);
  view->state = CreateHiddenRelation(*view, "states", RELKIND_RELATION, StateColumns(*view));
  view->marks = CreateHiddenRelation(*view, "marks", RELKIND_RELATION, MarkColumns(*view));
  CommandCounterIncrement();
  if (view->layout.time_key >= 0) {
    RunStatement(psprintf("CREATE INDEX ON %s (%s)", QualifiedName(view->state),
                          StateColumnName(view->layout, view->layout.time_key)));
  }
  for (const Oid relation : {view->definition, view->state, view->marks}) {
    RevokeDefaultPrivileges(relation, view->owner);
  }
  RestoreIdentity(saved);
}

void AnalyzeStates(const ContinuousView& view) {
  const SavedIdentity saved = Become(view.owner);
  RunStatement(psprintf("ANALYZE %s", QualifiedName(view.state)));
  RestoreIdentity(saved);
}

}  // namespace columnar::views
