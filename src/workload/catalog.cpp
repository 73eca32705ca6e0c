#include "workload/catalog.h"

#include <array>
#include <span>

#include "pg/compat_workload.h"
#include "pg/memory.h"

namespace columnar::workload {
namespace {

// As in sql/extension/70_workload.sql.
constexpr Oid kPolicyColumns[] = {INT8OID, TEXTOID, TEXTOID, TEXTOID,
                                  INT4OID, BOOLOID, INT4OID, TEXTOID};
constexpr Oid kGroupColumns[] = {INT8OID, TEXTOID, INT4OID, INT4OID, INT4OID};
constexpr size_t kMostColumns = std::size(kPolicyColumns);

struct StoredRow {
  std::array<Datum, kMostColumns> values = {};
  std::array<bool, kMostColumns> nulls = {};
  ItemPointerData place = {};

  std::string Text(int column) const {
    return nulls[column] ? "" : pg::Call([&] { return TextDatumGetCString(values[column]); });
  }
};

Relation OpenDefinitionTable(Oid table, std::span<const Oid> types) {
  Relation relation = table_open(table, NoLock);
  TupleDesc descriptor = RelationGetDescr(relation);
  bool intact = relation->rd_tableam == GetHeapamTableAmRoutine() &&
                static_cast<size_t>(descriptor->natts) == types.size();
  for (size_t i = 0; intact && i < types.size(); ++i) {
    intact = TupleDescAttr(descriptor, i)->atttypid == types[i];
  }
  if (!intact) {
    ereport(WARNING, errcode(ERRCODE_DATA_CORRUPTED),
            errmsg("ignoring table columnar.%s, whose definition has been altered",
                   RelationGetRelationName(relation)));
    table_close(relation, NoLock);
    return nullptr;
  }
  return relation;
}

template <typename Visit>
void ScanDefinitionTable(Oid table, std::span<const Oid> types, Visit visit) {
  const pg::ScratchContext scratch;
  Relation relation = pg::Call([&] { return OpenDefinitionTable(table, types); });
  if (relation == nullptr) return;
  SysScanDesc scan = pg::Call(
      [&] { return systable_beginscan(relation, InvalidOid, false, nullptr, 0, nullptr); });
  while (HeapTuple tuple = pg::Call([&] { return systable_getnext(scan); })) {
    StoredRow row;
    row.place = tuple->t_self;
    heap_deform_tuple(tuple, RelationGetDescr(relation), row.values.data(), row.nulls.data());
    visit(row);
  }
  pg::Call([&] {
    systable_endscan(scan);
    table_close(relation, NoLock);
  });
}

void WriteDefinition(Oid table, std::span<const Oid> types, StoredRow row) {
  Relation relation = OpenDefinitionTable(table, types);
  if (relation == nullptr) {
    ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("cannot store the definition"));
  }
  const bool is_new = !ItemPointerIsValid(&row.place);
  if (is_new) {
    const Oid sequence = get_relname_relid("workload_id", RelationGetNamespace(relation));
    row.values[0] = Int64GetDatum(nextval_internal(sequence, false));
  }
  HeapTuple tuple =
      heap_form_tuple(RelationGetDescr(relation), row.values.data(), row.nulls.data());
  if (is_new) {
    CatalogTupleInsert(relation, tuple);
  } else {
    CatalogTupleUpdate(relation, &row.place, tuple);
  }
  table_close(relation, NoLock);
  AnnounceChange();
  CommandCounterIncrement();
}

void RemoveDefinition(Oid table, ItemPointerData place) {
  Relation relation = table_open(table, NoLock);
  CatalogTupleDelete(relation, &place);
  table_close(relation, NoLock);
  AnnounceChange();
  CommandCounterIncrement();
}

}  // namespace

std::optional<Catalog> Catalog::Find() {
  return pg::Call([]() -> std::optional<Catalog> {
    const Oid extension = get_extension_oid("columnar", true);
    const Oid schema = get_namespace_oid("columnar", true);
    if (!OidIsValid(extension) || !OidIsValid(schema)) return std::nullopt;
    const Catalog catalog = {schema, get_relname_relid("workload_policy", schema),
                             get_relname_relid("workload_group", schema)};
    // Never obey a table that merely has the name.
    for (const Oid table : {catalog.policy_table, catalog.group_table}) {
      if (getExtensionOfObject(RelationRelationId, table) != extension) return std::nullopt;
    }
    return catalog;
  });
}

std::vector<PolicyRow> Catalog::ReadPolicies() const {
  std::vector<PolicyRow> rows;
  ScanDefinitionTable(policy_table, kPolicyColumns, [&](const StoredRow& row) {
    rows.push_back({DatumGetInt64(row.values[0]), row.Text(1), row.Text(2), row.Text(3),
                    DatumGetInt32(row.values[4]), DatumGetBool(row.values[5]),
                    DatumGetInt32(row.values[6]), row.Text(7), row.place});
  });
  return rows;
}

std::vector<GroupRow> Catalog::ReadGroups() const {
  std::vector<GroupRow> rows;
  ScanDefinitionTable(group_table, kGroupColumns, [&](const StoredRow& row) {
    rows.push_back({DatumGetInt64(row.values[0]), row.Text(1), DatumGetInt32(row.values[2]),
                    DatumGetInt32(row.values[3]), DatumGetInt32(row.values[4]), row.place});
  });
  return rows;
}

void Catalog::Store(const PolicyRow& row) const {
  pg::Call([&] {
    StoredRow stored;
    stored.values = {Int64GetDatum(row.id),
                     CStringGetTextDatum(row.name.c_str()),
                     CStringGetTextDatum(row.conditions.c_str()),
                     CStringGetTextDatum(row.actions.c_str()),
                     Int32GetDatum(row.priority),
                     BoolGetDatum(row.enabled),
                     Int32GetDatum(row.version),
                     CStringGetTextDatum(row.group.c_str())};
    stored.nulls.back() = row.group.empty();
    stored.place = row.place;
    WriteDefinition(policy_table, kPolicyColumns, stored);
  });
}

void Catalog::Store(const GroupRow& row) const {
  pg::Call([&] {
    StoredRow stored;
    stored.values = {Int64GetDatum(row.id), CStringGetTextDatum(row.name.c_str()),
                     Int32GetDatum(row.max_concurrency), Int32GetDatum(row.max_queue_size),
                     Int32GetDatum(row.queue_timeout_ms)};
    stored.place = row.place;
    WriteDefinition(group_table, kGroupColumns, stored);
  });
}

void Catalog::Remove(const PolicyRow& row) const {
  pg::Call([&] { RemoveDefinition(policy_table, row.place); });
}

void Catalog::Remove(const GroupRow& row) const {
  pg::Call([&] { RemoveDefinition(group_table, row.place); });
}

// Saying that the schemas have changed does three things at once, on standbys too. Sessions hear
// of it as they hear of CREATE and DROP EXTENSION. They make new plans, under the new settings.
// And they resolve search_path again, which calls a hook before the next statement takes a lock.
void AnnounceChange() { CacheInvalidateCatalog(NamespaceRelationId); }

// For rows that arrive by SQL, as those of a dump do.
COLUMNAR_SQL_FUNCTION(columnar_workload_changed) {
  if (!CALLED_AS_TRIGGER(fcinfo)) {
    ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
            errmsg("function was not called by the trigger manager"));
  }
  AnnounceChange();
  return PointerGetDatum(nullptr);
}

}  // namespace columnar::workload
