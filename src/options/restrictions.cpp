#include "options/restrictions.h"

#include "options/open_relation.h"
#include "options/option_definitions.h"
#include "options/resolution.h"
#include "options/stored_options.h"
#include "pg/compat_upkeep.h"
#include "pg/guard.h"

namespace columnar {
namespace {

bool IsColumnarOrParent(const RelationEntry& relation) {
  return IsColumnarTable(relation) || IsColumnarParent(relation);
}

// A new table and a new FOR ALL TABLES publication do not see each other until they commit, so
// they take conflicting modes of one lock. Acquiring it also refreshes the catalog caches.
void LockOutPublicationRace(LOCKMODE mode) {
  constexpr uint16 kPublicationLock = 1;
  const Oid method = ColumnarAccessMethod();
  pg::Call([&] { LockDatabaseObject(AccessMethodRelationId, method, kPublicationLock, mode); });
}

Oid FindPublicationOf(const RelationEntry& table) {
  if (table.persistence != RELPERSISTENCE_PERMANENT || table.kind == RELKIND_MATVIEW) {
    return InvalidOid;
  }
  return pg::Call([&] {
    List* publications = GetAllTablesPublications();
    List* lineage = lcons_oid(table.oid, get_partition_ancestors(table.oid));
    for (int i = 0; i < (table.is_partition ? list_length(lineage) : 1); ++i) {
      const Oid member = list_nth_oid(lineage, i);
      publications = list_concat(publications, GetRelationPublications(member));
      publications = list_concat(publications, GetSchemaPublications(get_rel_namespace(member)));
    }
    return publications == NIL ? InvalidOid : linitial_oid(publications);
  });
}

void RefuseIfPublished(const RelationEntry& table) {
  const Oid publication = FindPublicationOf(table);
  if (!OidIsValid(publication)) return;
  const char* name = pg::Call([&] { return get_publication_name(publication, false); });
  throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
              Format("publishing columnar table \"%s\" is not supported", NameStr(table.name)))
      .Detail(Format("Publication \"%s\" would include it, but changes to columnar tables cannot "
                     "be decoded.",
                     name))
      .Hint("Publish only heap tables. A columnar table can subscribe to one.");
}

void RefuseIfBrin(const RelationEntry& table, Oid index) {
  if (LookUpRelation(index).access_method != BRIN_AM_OID) return;
  throw Error(
      ERRCODE_FEATURE_NOT_SUPPORTED,
      Format("BRIN indexes are not supported on columnar table \"%s\"", NameStr(table.name)))
      .Hint("None is needed: scans skip blocks by the minimum and maximum of every column.");
}

void RefuseExpiryIfReferenced(const RelationEntry& table) {
  const char* constraint = pg::Call([&] {
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_constraint_confrelid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(table.oid));
    Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 1, &key);
    const char* name = nullptr;
    if (HeapTuple tuple = systable_getnext(scan)) {
      name = pstrdup(NameStr(reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple))->conname));
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return name;
  });
  if (constraint == nullptr) return;
  throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
              Format("table \"%s\" cannot both have a retention and be referenced by a foreign key",
                     NameStr(table.name)))
      .Detail(Format("Retention would remove rows that constraint \"%s\" relies on.", constraint));
}

void RefuseRetentionIfReferenced(const RelationEntry& table) {
  if (HasRetention(ReadStoredOptions(table.oid))) RefuseExpiryIfReferenced(table);
}

}  // namespace

void CheckFitForExpiry(Relation table) {
  ValidateRetention(table, ReadStoredOptions(RelationGetRelid(table)));
  RefuseExpiryIfReferenced(LookUpRelation(RelationGetRelid(table)));
}

void CheckFitForColumnar(const RelationEntry& table) {
  if (table.persistence == RELPERSISTENCE_PERMANENT) LockOutPublicationRace(RowExclusiveLock);
  RefuseIfPublished(table);
  const OpenRelation relation(table.oid, AccessShareLock);
  for (Oid index : OidsOfList(pg::Call([&] { return RelationGetIndexList(relation.get()); }))) {
    RefuseIfBrin(table, index);
  }
}

void CheckRestrictions(Oid relation) {
  for (Oid member : PartitionTree(relation, NoLock)) {
    const RelationEntry table = LookUpRelation(member);
    if (!IsColumnarOrParent(table)) continue;
    CheckFitForColumnar(table);
    RefuseRetentionIfReferenced(table);
  }
}

void CheckNewIndex(Oid index) {
  const RelationEntry table =
      LookUpRelation(pg::Call([&] { return IndexGetRelation(index, false); }));
  if (IsColumnarOrParent(table)) RefuseIfBrin(table, index);
}

void CheckNewConstraint(Oid constraint) {
  const RelationEntry referenced = LookUpRelation(pg::Call([&] {
    HeapTuple tuple = SearchSysCache1(CONSTROID, ObjectIdGetDatum(constraint));
    if (tuple == nullptr) return InvalidOid;
    const Oid table = reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple))->confrelid;
    ReleaseSysCache(tuple);
    return table;
  }));
  if (IsColumnarOrParent(referenced)) RefuseRetentionIfReferenced(referenced);
}

void CheckPublications() {
  LockOutPublicationRace(ShareLock);
  for (Oid table : ListColumnarParents()) RefuseIfPublished(LookUpRelation(table));
  for (Oid table : ListColumnarTables()) RefuseIfPublished(LookUpRelation(table));
}

}  // namespace columnar
