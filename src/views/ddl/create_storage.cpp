#include "views/ddl/create_storage.h"

#include "pg/nodes.h"
#include "views/catalog/own_functions.h"
#include "views/catalog/trigger_catalog.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/identity.h"
#include "views/definition/layout.h"
#include "views/definition/program.h"
#include "views/definition/storage_layout.h"
#include "views/packs/pack_layout.h"
#include "views/upkeep/retention.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

bool is_changing_storage = false;

char MarkPersistenceFor(const ContinuousView& view) {
  if (view.inserts_only) return RELPERSISTENCE_PERMANENT;
  List* tables = NIL;
  for (const Oid source : Each<Oid>(FollowedSources(view))) {
    const Marker* inner = FindMarker(source);
    tables = list_concat(
        tables, find_all_inheritors(inner != nullptr ? inner->marks : source, NoLock, nullptr));
  }
  for (const Oid table : Each<Oid>(tables)) {
    if (get_rel_relkind(table) == RELKIND_RELATION &&
        get_rel_persistence(table) == RELPERSISTENCE_UNLOGGED)
      return RELPERSISTENCE_UNLOGGED;
  }
  return RELPERSISTENCE_PERMANENT;
}

// Returns whether it was different.
bool SetPersistence(const ContinuousView& view, Oid table, char persistence) {
  if (get_rel_persistence(table) == persistence) return false;
  ChangeStorage(view, psprintf("ALTER TABLE %s SET %s", QualifiedName(table),
                               persistence == RELPERSISTENCE_UNLOGGED ? "UNLOGGED" : "LOGGED"));
  return true;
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

Oid CreateHiddenRelation(const ContinuousView& view, const char* label, char kind, List* columns,
                         char persistence = RELPERSISTENCE_PERMANENT) {
  const Oid schema = get_namespace_oid(kStorageSchema, false);
  CreateStmt* statement = makeNode(CreateStmt);
  statement->relation =
      makeRangeVar(pstrdup(kStorageSchema),
                   ChooseRelationName(get_rel_name(view.view), nullptr, label, schema, false), -1);
  statement->tableElts = columns;
  statement->relation->relpersistence = persistence;
  if (kind == RELKIND_RELATION) statement->accessMethod = pstrdup("heap");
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
  view->marks = CreateHiddenRelation(*view, "marks", RELKIND_RELATION, MarkColumns(*view),
                                     MarkPersistenceFor(*view));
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

void MatchPersistence(const ContinuousView& view) {
  check_stack_depth();
  const bool has_new_states = SetPersistence(view, view.state, RELPERSISTENCE_PERMANENT);
  const bool has_new_marks = SetPersistence(view, view.marks, MarkPersistenceFor(view));
  if (has_new_marks && get_rel_persistence(view.marks) == RELPERSISTENCE_UNLOGGED &&
      !HandedOverSpan(view).IsEmpty()) {
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("continuous view \"%s\" cannot follow an unlogged table", get_rel_name(view.view)),
        errdetail("After a crash, the views on it could count the buckets that they have taken "
                  "over twice."),
        errhint("Keep the table logged, or set their keep_history to false."));
  }
  // Older snapshots do not see the rows of a rewritten table.
  if (has_new_states || has_new_marks) MarkWholeView(view, Barrier::kPlain);
  if (has_new_states || (has_new_marks && ReadMarks(view, SnapshotSelf).horizon != kNoTime)) {
    StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
    writer.MarkCopied({.newest = GetCurrentTransactionId()});
    writer.Close();
  }
  for (auto* outer : Each<ContinuousView*>(ViewsOnView(view))) MatchPersistence(*outer);
}

bool LacksPackColumns(const ContinuousView& view) {
  return PackLayoutOf(view) != nullptr &&
         get_attnum(view.state, linitial_node(ColumnDef, PackColumnDefinitions())->colname) <= 0;
}

bool TryToAddPackColumns(const ContinuousView& view) {
  // Waiting in the lock's queue would hold up every writer behind a long reader.
  constexpr int kTries = 100;
  constexpr int kPauseMicroseconds = 5'000;
  for (int tries = 1; !ConditionalLockRelationOid(view.state, AccessExclusiveLock); ++tries) {
    if (tries == kTries) return false;
    CHECK_FOR_INTERRUPTS();
    pg_usleep(kPauseMicroseconds);
  }
  Relation table = table_open(view.state, NoLock);
  const bool is_being_read = table->rd_refcnt > 1;
  table_close(table, NoLock);
  if (is_being_read) return false;
  const char* sql = psprintf("ALTER TABLE %s", QualifiedName(view.state));
  const char* separator = " ";
  for (auto* column : Each<ColumnDef*>(PackColumnDefinitions())) {
    sql = psprintf("%s%sADD %s %s", sql, std::exchange(separator, ", "), column->colname,
                   format_type_be_qualified(column->typeName->typeOid));
  }
  ChangeStorage(view, sql);
  return true;
}

void MoveStorage(const ContinuousView& view, const char* tablespace) {
  Relation states = table_open(view.state, AccessExclusiveLock);
  const List* indexes = RelationGetIndexList(states);
  table_close(states, NoLock);
  for (const Oid relation :
       Each<Oid>(lappend_oid(lappend_oid(list_copy(indexes), view.state), view.marks))) {
    ChangeStorage(view, psprintf("ALTER TABLE %s SET TABLESPACE %s", QualifiedName(relation),
                                 quote_identifier(tablespace)));
  }
}

void ChangeStorage(const ContinuousView& view, const char* sql) {
  const SavedIdentity saved = Become(view.owner);
  is_changing_storage = true;
  PG_TRY();
  { RunStatement(sql); }
  PG_FINALLY();
  { is_changing_storage = false; }
  PG_END_TRY();
  RestoreIdentity(saved);
  CommandCounterIncrement();
}

bool IsChangingStorage() { return is_changing_storage; }

void RetypeColumn(Oid relation, AttrNumber column, const FormData_pg_attribute& model) {
  Relation catalog = table_open(AttributeRelationId, RowExclusiveLock);
  HeapTuple row = SearchSysCacheCopyAttNum(relation, column);
  auto* stored = reinterpret_cast<Form_pg_attribute>(GETSTRUCT(row));
  stored->atttypid = model.atttypid;
  stored->atttypmod = model.atttypmod;
  stored->attcollation = model.attcollation;
  stored->attlen = model.attlen;
  stored->attbyval = model.attbyval;
  stored->attalign = model.attalign;
  stored->attstorage = model.attstorage;
  CatalogTupleUpdate(catalog, &row->t_self, row);
  table_close(catalog, RowExclusiveLock);
  CommandCounterIncrement();
}

void AnalyzeStates(const ContinuousView& view) {
  const SavedIdentity saved = Become(view.owner);
  RunStatement(psprintf("ANALYZE %s", QualifiedName(view.state)));
  RestoreIdentity(saved);
}

}  // namespace columnar::views
