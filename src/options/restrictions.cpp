#include "options/restrictions.h"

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

void CheckRestrictions(Oid relation) {
  for (Oid member : PartitionTree(relation, NoLock)) {
    const RelationEntry table = LookUpRelation(member);
    if (IsColumnarOrParent(table)) RefuseRetentionIfReferenced(table);
  }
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

}  // namespace columnar
