#include "options/columnar_relations.h"

#include <algorithm>

#include "options/stored_options.h"
#include "pg/guard.h"

namespace columnar {
namespace {

Oid known_access_method = InvalidOid;

void ForgetAccessMethod(Datum /*argument*/, int /*cache*/, uint32 /*hash*/) {
  known_access_method = InvalidOid;
}

RelationEntry EntryOfClassRow(HeapTuple tuple) {
  const auto* row = reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple));
  return {.oid = row->oid,
          .kind = row->relkind,
          .persistence = row->relpersistence,
          .is_partition = row->relispartition,
          .access_method = row->relam,
          .schema = row->relnamespace,
          .name = row->relname};
}

std::vector<Oid> ListRelationsWhere(bool (*wanted)(const RelationEntry&)) {
  std::vector<Oid> relations;
  if (!OidIsValid(ColumnarAccessMethod())) return relations;
  pg::Call([&] {
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 0, nullptr);
    while (HeapTuple tuple = systable_getnext(scan)) {
      const RelationEntry entry = EntryOfClassRow(tuple);
      if (wanted(entry)) relations.push_back(entry.oid);
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
  });
  std::sort(relations.begin(), relations.end());
  return relations;
}

}  // namespace

Oid ColumnarAccessMethod() {
  if (OidIsValid(known_access_method)) return known_access_method;
  return pg::Call([] {
    static bool is_watching = false;
    if (!is_watching) CacheRegisterSyscacheCallback(AMOID, ForgetAccessMethod, 0);
    is_watching = true;

    // Other extensions have an access method of this name too.
    const Oid method = get_am_oid("columnar", true);
    if (!OidIsValid(method)) return InvalidOid;
    const Oid extension = getExtensionOfObject(AccessMethodRelationId, method);
    if (!OidIsValid(extension) || extension != get_extension_oid("columnar", true)) {
      return InvalidOid;
    }
    known_access_method = method;
    return method;
  });
}

RelationEntry LookUpRelation(Oid relation) {
  return pg::Call([&] {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
    if (tuple == nullptr) return RelationEntry{};
    const RelationEntry entry = EntryOfClassRow(tuple);
    ReleaseSysCache(tuple);
    return entry;
  });
}

bool IsColumnarTable(const RelationEntry& relation) {
  return relation.stores_rows() && relation.access_method != HEAP_TABLE_AM_OID &&
         relation.access_method == ColumnarAccessMethod();
}

bool IsColumnarParent(const RelationEntry& relation) {
  if (!relation.is_partitioned()) return false;
  if (OidIsValid(relation.access_method)) return relation.access_method == ColumnarAccessMethod();
  return !ReadStoredOptions(relation.oid).empty();
}

std::vector<Oid> ListColumnarTables() { return ListRelationsWhere(IsColumnarTable); }

std::vector<Oid> ListColumnarParents() { return ListRelationsWhere(IsColumnarParent); }

std::vector<Oid> PartitionTree(Oid relation, LOCKMODE mode) {
  if (!LookUpRelation(relation).is_partitioned()) return {relation};
  return OidsOfList(pg::Call([&] { return find_all_inheritors(relation, mode, nullptr); }));
}

std::vector<Oid> OidsOfList(const List* list) {
  std::vector<Oid> oids(list_length(list));
  for (int i = 0; i < list_length(list); ++i) oids[i] = list_nth_oid(list, i);
  return oids;
}

}  // namespace columnar
