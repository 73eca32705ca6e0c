#include "views/ddl/restored_storage.h"

#include "pg/nodes.h"
#include "views/catalog/own_functions.h"
#include "views/compute/identity.h"
#include "views/ddl/create_storage.h"
#include "views/ddl/restored_settings.h"
#include "views/definition/definition.h"
#include "views/upkeep/restore.h"

namespace columnar::views {
namespace {

bool IsStorageName(const RangeVar* name, const char* label = "") {
  return name != nullptr && name->schemaname != nullptr &&
         strcmp(name->schemaname, kStorageSchema) == 0 && strstr(name->relname, label) != nullptr;
}

bool IsStorageTable(const CreateStmt& statement) {
  for (auto* element : Each<Node*>(statement.tableElts)) {
    if (!IsA(element, ColumnDef) || castNode(ColumnDef, element)->constraints != NIL) return false;
  }
  return (IsStorageName(statement.relation, "_states") ||
          IsStorageName(statement.relation, "_marks")) &&
         statement.tableElts != NIL &&
         strcmp(linitial_node(ColumnDef, statement.tableElts)->colname, "kind") == 0;
}

// The role that the statement needs to have CREATE on the schema, or InvalidOid.
Oid RoleThatCreatesStorage(Node* statement) {
  if (IsA(statement, AlterTableStmt) &&
      IsStorageName(castNode(AlterTableStmt, statement)->relation)) {
    const auto* command = linitial_node(AlterTableCmd, castNode(AlterTableStmt, statement)->cmds);
    return command->subtype == AT_ChangeOwner ? get_rolespec_oid(command->newowner, false)
                                              : InvalidOid;
  }
  const bool creates =
      (IsA(statement, CreateStmt) && IsStorageTable(*castNode(CreateStmt, statement))) ||
      (IsA(statement, ViewStmt) && IsStorageName(castNode(ViewStmt, statement)->view, "_query")) ||
      (IsA(statement, IndexStmt) && IsStorageName(castNode(IndexStmt, statement)->relation));
  return creates ? GetUserId() : InvalidOid;
}

// Whoever may create a continuous view may create its relations.
bool MayCreateViews(Oid role) {
  Relation catalog = table_open(NamespaceRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 0, nullptr);
  bool may_create = false;
  while (HeapTuple row = may_create ? nullptr : systable_getnext(scan)) {
    const Oid schema = reinterpret_cast<Form_pg_namespace>(GETSTRUCT(row))->oid;
    may_create = !isAnyTempNamespace(schema) && pg::MayCreateInSchema(schema, role);
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return may_create;
}

void RunAsSuperuser(const char* sql) {
  const SavedIdentity saved = Become(BOOTSTRAP_SUPERUSERID);
  RunStatement(sql);
  RestoreIdentity(saved);
  CommandCounterIncrement();
}

// Until it is armed, such a query holds up its table's retention.
void CheckMayFollow(const RangeVar* name) {
  Query* query = StoredQueryOf(RangeVarGetRelid(name, NoLock, false));
  if (query->rtable == NIL) return;  // pg_dump's stand-in for a query that has to wait
  const Oid table = FindDriver(query)->relid;
  aclcheck_error(pg_class_aclcheck(table, GetUserId(), ACL_TRIGGER), OBJECT_TABLE,
                 get_rel_name(table));
}

// The right is lent for one statement, so no other transaction ever sees it.
bool CreateStorageFor(const pg::UtilityCall& call, Oid role) {
  const Oid schema = get_namespace_oid(kStorageSchema, false);
  if (superuser() || pg::MayCreateInSchema(schema, role) || !MayCreateViews(role)) return false;
  LockDatabaseObject(NamespaceRelationId, schema, 0, ShareUpdateExclusiveLock);
  const char* name = quote_identifier(GetUserNameFromId(role, false));
  RunAsSuperuser(psprintf("GRANT CREATE ON SCHEMA %s TO %s", kStorageSchema, name));
  call.Run();
  RunAsSuperuser(psprintf("REVOKE CREATE ON SCHEMA %s FROM %s", kStorageSchema, name));
  if (IsA(call.statement(), ViewStmt)) CheckMayFollow(castNode(ViewStmt, call.statement())->view);
  return true;
}

// A key can be what its domain refuses: the NULL of an outer join, or history that is older than a
// constraint. So the states are loaded as values of the base types.
bool CopyStatesWithoutDomains(const pg::UtilityCall& call, const RangeVar* name) {
  const Oid oid = RangeVarGetRelid(name, NoLock, true);
  if (!OidIsValid(oid) || !pg::CurrentUserOwnsRelation(oid)) return false;
  Relation table = table_open(oid, RowExclusiveLock);
  TupleDesc type = CreateTupleDescCopy(RelationGetDescr(table));
  table_close(table, NoLock);
  List* domains = NIL;
  for (int i = 0; i < type->natts; ++i) {
    FormData_pg_attribute base = *TupleDescAttr(type, i);
    if (base.attisdropped || get_typtype(base.atttypid) != TYPTYPE_DOMAIN) continue;
    LockRelationOid(oid, AccessExclusiveLock);
    base.atttypid = getBaseTypeAndTypmod(base.atttypid, &base.atttypmod);
    RetypeColumn(oid, base.attnum, base);
    domains = lappend_int(domains, i);
  }
  call.Run();
  for (const int i : Each<int>(domains))
    RetypeColumn(oid, static_cast<AttrNumber>(i + 1), *TupleDescAttr(type, i));
  return true;
}

Node* WithoutDomainChecks(const void* values) {
  return ReplaceNodes(values, [](Node* node) -> RelabelType* {
    if (!IsA(node, CoerceToDomain)) return nullptr;
    const auto* check = castNode(CoerceToDomain, node);
    return makeRelabelType(check->arg, check->resulttype, check->resulttypmod, check->resultcollid,
                           COERCE_IMPLICIT_CAST);
  });
}

// The same for a dump that was made with --inserts.
void InsertStatesWithoutDomains(Query* query) {
  const Oid table = rt_fetch(query->resultRelation, query->rtable)->relid;
  if (!IsInstalled() || get_rel_namespace(table) != get_namespace_oid(kStorageSchema, true)) return;
  query->targetList = castNode(List, WithoutDomainChecks(query->targetList));
  for (auto* entry : Each<RangeTblEntry*>(query->rtable)) {
    entry->values_lists = castNode(List, WithoutDomainChecks(entry->values_lists));
  }
}

[[gnu::hot]] PlannedStmt* PlanRestoredStates(const pg::PlannerCall& call) {
  if (IsRestoreSession()) {
    if (call.query->commandType == CMD_INSERT) InsertStatesWithoutDomains(call.query);
    if (call.query->commandType == CMD_SELECT) SkipRestoredCounter(call.query);
  }
  return call.Run();
}

}  // namespace

bool RunRestoringStatement(const pg::UtilityCall& call) {
  Node* statement = call.statement();
  if (SkipRestoredSettings(call)) return true;
  if (IsA(statement, CopyStmt)) {
    const auto* copy = castNode(CopyStmt, statement);
    return copy->is_from && IsStorageName(copy->relation, "_states") &&
           CopyStatesWithoutDomains(call, copy->relation);
  }
  const Oid role = RoleThatCreatesStorage(statement);
  return OidIsValid(role) && CreateStorageFor(call, role);
}

void InitRestoredStorage() { pg::AroundPlanner(pg::Phase::kViews, PlanRestoredStates); }

}  // namespace columnar::views
