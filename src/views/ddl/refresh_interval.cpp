#include "views/ddl/refresh_interval.h"

#include "pg/compat_views.h"
#include "pg/nodes.h"
#include "views/compute/identity.h"
#include "views/definition/view_options.h"
#include "views/upkeep/activity.h"

namespace columnar::views {
namespace {

DefElem* FindRefreshInterval(const List* options) {
  for (auto* option : Each<DefElem*>(options)) {
    if (option->defnamespace == nullptr && strcmp(option->defname, kRefreshInterval) == 0) {
      return option;
    }
  }
  return nullptr;
}

DefElem* TakeRefreshInterval(List** options) {
  DefElem* option = FindRefreshInterval(*options);
  *options = list_delete_ptr(*options, option);
  return option;
}

// 0 if there are none.
Datum StoredOptionsOf(HeapTuple row) {
  bool is_null = false;
  const Datum options = SysCacheGetAttr(RELOID, row, Anum_pg_class_reloptions, &is_null);
  return is_null ? 0 : options;
}

DefElem* ReadRefreshInterval(Oid view) {
  HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(view));
  if (row == nullptr) return nullptr;
  DefElem* option = FindRefreshInterval(untransformRelOptions(StoredOptionsOf(row)));
  ReleaseSysCache(row);
  return option;
}

// Null removes it.
void WriteRefreshInterval(Oid view, DefElem* option) {
  Relation catalog = table_open(RelationRelationId, RowExclusiveLock);
  HeapTuple row = SearchSysCacheLockedCopy1(RELOID, ObjectIdGetDatum(view));
  ItemPointerData position = row->t_self;
  List* change =
      ListOf({option != nullptr ? option : makeDefElem(pstrdup(kRefreshInterval), nullptr, -1)});
  Datum options =
      transformRelOptions(StoredOptionsOf(row), change, nullptr, nullptr, false, option == nullptr);
  int column = Anum_pg_class_reloptions;
  bool is_null = options == 0;
  CatalogTupleUpdate(
      catalog, &position,
      heap_modify_tuple_by_cols(row, RelationGetDescr(catalog), 1, &column, &options, &is_null));
  UnlockTuple(catalog, &position, InplaceUpdateTupleLock);
  table_close(catalog, RowExclusiveLock);
  CommandCounterIncrement();
}

// Readers go on during a concurrent refresh, which needs rows to compare with and a key.
bool CanRefreshConcurrently(Oid view) {
  Relation relation = table_open(view, AccessShareLock);
  bool has_key = false;
  for (const Oid oid : Each<Oid>(RelationGetIndexList(relation))) {
    Relation index = index_open(oid, AccessShareLock);
    has_key |= index->rd_index->indisunique && index->rd_index->indisvalid &&
               RelationGetIndexPredicate(index) == NIL && RelationGetIndexExpressions(index) == NIL;
    index_close(index, AccessShareLock);
  }
  const bool is_populated = RelationIsPopulated(relation);
  table_close(relation, AccessShareLock);
  return has_key && is_populated;
}

}  // namespace

void CreateMaterializedView(const pg::UtilityCall& call) {
  if (FindRefreshInterval(castNode(CreateTableAsStmt, call.statement())->into->options) ==
      nullptr) {
    return call.Run();
  }
  auto* statement = Copy(castNode(CreateTableAsStmt, call.statement()));
  DefElem* option = TakeRefreshInterval(&statement->into->options);
  ParsePositiveInterval(kRefreshInterval, defGetString(option));
  const RangeVar* name = statement->into->rel;
  const Oid schema = RangeVarGetCreationNamespace(name);
  const bool existed = OidIsValid(get_relname_relid(name->relname, schema));
  pg::RunInstead(call, statement);
  if (existed) return;
  const Oid view = get_relname_relid(name->relname, schema);
  WriteRefreshInterval(view, option);
  NoteJobStart(view, false);
}

void AlterMaterializedViewOptions(const pg::UtilityCall& call) {
  auto* statement = Copy(castNode(AlterTableStmt, call.statement()));
  const Oid view = AlterTableLookupRelation(statement, AlterTableGetLockLevel(statement->cmds));
  DefElem* const stored = ReadRefreshInterval(view);
  DefElem* wanted = stored;
  for (auto* command : Each<AlterTableCmd*>(statement->cmds)) {
    if (command->subtype != AT_SetRelOptions && command->subtype != AT_ResetRelOptions) continue;
    List* options = castNode(List, command->def);
    if (DefElem* option = TakeRefreshInterval(&options)) {
      wanted = command->subtype == AT_SetRelOptions ? option : nullptr;
    }
    command->def = AsNode(options);
  }
  if (wanted != nullptr) ParsePositiveInterval(kRefreshInterval, defGetString(wanted));
  if (stored != nullptr) WriteRefreshInterval(view, nullptr);
  pg::RunInstead(call, statement);
  if (wanted != nullptr) WriteRefreshInterval(view, wanted);
}

List* ScheduledMaterializedViews() {
  ScanKeyData key;
  ScanKeyInit(&key, Anum_pg_class_relkind, BTEqualStrategyNumber, F_CHAREQ,
              CharGetDatum(RELKIND_MATVIEW));
  Relation catalog = table_open(RelationRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 1, &key);
  List* scheduled = NIL;
  while (HeapTuple row = systable_getnext(scan)) {
    const Oid view = reinterpret_cast<Form_pg_class>(GETSTRUCT(row))->oid;
    if (ReadRefreshInterval(view) != nullptr) scheduled = lappend_oid(scheduled, view);
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return scheduled;
}

TimestampTz RefreshDue(Oid view) {
  DefElem* option = ReadRefreshInterval(view);
  if (option == nullptr) return DT_NOEND;
  const TimestampTz last = ActivityOf(view).last_job;
  if (last == 0) return last;
  return DatumGetTimestamp(DirectFunctionCall2(
      timestamp_pl_interval, TimestampGetDatum(last),
      PointerGetDatum(ParsePositiveInterval(kRefreshInterval, defGetString(option)))));
}

void RefreshOnSchedule(Oid view) {
  // What either kind of refresh takes at least.
  if (!ConditionalLockRelationOid(view, ExclusiveLock) || ReadRefreshInterval(view) == nullptr) {
    return;
  }
  NoteJobStart(view, false);
  RunStatement(psprintf("REFRESH MATERIALIZED VIEW %s%s",
                        CanRefreshConcurrently(view) ? "CONCURRENTLY " : "", QualifiedName(view)));
}

}  // namespace columnar::views
