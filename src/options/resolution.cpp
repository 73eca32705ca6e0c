#include "options/resolution.h"

#include "options/open_relation.h"
#include "options/option_definitions.h"
#include "pg/guard.h"

namespace columnar {
namespace {

constexpr int kHighestLz4Level = 12;

bool IsTimeType(Oid type) {
  return type == TIMESTAMPOID || type == TIMESTAMPTZOID || type == DATEOID;
}

bool IsCountType(Oid type) { return type == INT4OID || type == INT8OID; }

bool IsSortableType(Oid type) {
  return OidIsValid(pg::Call([&] { return lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr; }));
}

bool IsHashableType(Oid type) {
  return OidIsValid(
      pg::Call([&] { return lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc; }));
}

bool IsStoredColumn(const FormData_pg_attribute& column) {
  return !column.attisdropped &&
         (column.attgenerated == '\0' || column.attgenerated == ATTRIBUTE_GENERATED_STORED);
}

struct ColumnOption {
  const char* name;
  bool (*accepts)(Oid type);
  const char* requirement;
};

constexpr ColumnOption kTimeColumn = {kTimeColumnOption, IsTimeType,
                                      "is not timestamp, timestamptz or date"};
constexpr ColumnOption kCountColumn = {kTimeColumnOption, IsCountType,
                                       "is not integer or bigint, as option \"time_unit\" needs"};
constexpr ColumnOption kOrderBy = {kOrderByOption, IsSortableType, "has no default sort order"};
constexpr ColumnOption kBloomFilter = {kBloomFilterOption, IsHashableType, "cannot be hashed"};

const ColumnOption& TimeColumnOptionOf(const TableOptions& options) {
  return options.time_unit ? kCountColumn : kTimeColumn;
}

const FormData_pg_attribute* FindStoredColumn(Relation table, const std::string& name) {
  TupleDesc descriptor = RelationGetDescr(table);
  for (int i = 0; i < descriptor->natts; ++i) {
    const FormData_pg_attribute* column = TupleDescAttr(descriptor, i);
    if (IsStoredColumn(*column) && name == NameStr(column->attname)) return column;
  }
  return nullptr;
}

std::vector<ListedColumn> ListedIn(const StoredOptions& stored, const ColumnOption& option) {
  const auto entry = stored.find(option.name);
  if (entry == stored.end()) return {};
  return OptionValue(entry->first, entry->second).AsColumns(true);
}

std::vector<TableOptions::OrderKey> UsableColumns(Relation table, const StoredOptions& stored,
                                                  const ColumnOption& option) {
  std::vector<TableOptions::OrderKey> keys;
  for (const ListedColumn& listed : ListedIn(stored, option)) {
    const FormData_pg_attribute* column = FindStoredColumn(table, listed.name);
    if (column == nullptr) continue;
    const TableOptions::OrderKey key{column->attnum, listed.descending, listed.nulls_first};
    if (option.accepts(column->atttypid)) keys.push_back(key);
  }
  return keys;
}

void ValidateColumns(Relation table, const StoredOptions& stored, const ColumnOption& option) {
  for (const ListedColumn& listed : ListedIn(stored, option)) {
    const FormData_pg_attribute* column = FindStoredColumn(table, listed.name);
    if (column == nullptr) {
      throw Error(ERRCODE_UNDEFINED_COLUMN,
                  Format("column \"%s\" named in option \"%s\" does not exist", listed.name.c_str(),
                         option.name))
          .Hint("Names with capital letters need double quotes inside the option's value.");
    }
    const Oid type = column->atttypid;
    if (option.accepts(type)) continue;
    // A wrong guess would have retention drop every row.
    if (&option == &kTimeColumn && IsCountType(type)) {
      throw Error(
          ERRCODE_DATATYPE_MISMATCH,
          Format("integer time column \"%s\" needs option \"time_unit\"", listed.name.c_str()))
          .Hint(
              "Say what it counts since 1970: seconds, milliseconds, microseconds or nanoseconds.");
    }
    throw Error(ERRCODE_DATATYPE_MISMATCH, Format("column \"%s\" cannot be used in option \"%s\"",
                                                  listed.name.c_str(), option.name))
        .Detail(Format("Its type, %s, %s.", pg::Call([&] { return format_type_be(type); }),
                       option.requirement));
  }
}

}  // namespace

void ValidateRetention(Relation table, const StoredOptions& stored) {
  const char* name = RelationGetRelationName(table);
  if (table->rd_rel->relkind == RELKIND_MATVIEW) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                Format("materialized view \"%s\" cannot have a retention", name))
        .Detail("Its rows change only when it is refreshed.");
  }
  if (stored.contains(kTimeColumnOption)) return;
  const size_t time_columns = TimeColumnsOf(RelationGetDescr(table)).size();
  if (time_columns == 0) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                Format("retention on table \"%s\" needs a time column", name))
        .Detail("The table has no column of type timestamp, timestamptz or date.")
        .Hint("For an integer column, set options \"time_column\" and \"time_unit\".");
  }
  if (time_columns > 1) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                Format("retention on table \"%s\" needs option \"time_column\"", name))
        .Detail("The table has several columns that retention could go by.");
  }
}

TableOptions ParseOptionValues(const StoredOptions& stored) {
  TableOptions options;
  for (const auto& [name, text] : stored) {
    FindOptionDefinition(name)->apply(OptionValue(name, text), options);
  }
  return options;
}

TableOptions ResolveOptions(Relation table, const StoredOptions& stored) {
  TableOptions options = ParseOptionValues(stored);
  if (stored.contains(kTimeColumnOption)) {
    const auto named = UsableColumns(table, stored, TimeColumnOptionOf(options));
    if (!named.empty()) options.time_column = named.front().attribute;
  } else if (const auto candidates = TimeColumnsOf(RelationGetDescr(table)); !candidates.empty()) {
    options.time_column = candidates.front();
    options.time_unit.reset();
  }
  if (options.time_column == InvalidAttrNumber) {
    options.retention.reset();
    options.retention_bytes.reset();
  }

  if (stored.contains(kOrderByOption)) {
    options.order_by = UsableColumns(table, stored, kOrderBy);
  } else if (options.time_column != InvalidAttrNumber) {
    options.order_by.push_back({options.time_column});
  }
  for (const auto& key : UsableColumns(table, stored, kBloomFilter)) {
    options.bloom_filter_columns.push_back(key.attribute);
  }
  return options;
}

void ValidateOptions(Oid relation) {
  const StoredOptions stored = ReadStoredOptions(relation);
  if (stored.empty()) return;
  const TableOptions options = ParseOptionValues(stored);
  const OpenRelation table(relation, AccessShareLock);
  for (const ColumnOption* option : {&TimeColumnOptionOf(options), &kOrderBy, &kBloomFilter}) {
    ValidateColumns(table.get(), stored, *option);
  }
  if (options.time_unit && !stored.contains(kTimeColumnOption)) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                Format("option \"%s\" needs option \"%s\"", kTimeUnitOption, kTimeColumnOption));
  }
  if (HasRetention(stored)) ValidateRetention(table.get(), stored);
  if (options.compression == TableOptions::Compression::kLz4 &&
      options.compression_level > kHighestLz4Level) {
    const auto level = stored.find(kCompressionLevelOption);
    throw OptionValue(level->first, level->second)
        .Invalid(Format("The highest level of lz4 is %d.", kHighestLz4Level));
  }
  if (stored.contains(kPartitionMethodOption) &&
      table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                Format("option \"%s\" is only for partitioned tables", kPartitionMethodOption));
  }
}

std::vector<AttrNumber> TimeColumnsOf(TupleDesc descriptor) {
  std::vector<AttrNumber> columns;
  for (int i = 0; i < descriptor->natts; ++i) {
    const FormData_pg_attribute* column = TupleDescAttr(descriptor, i);
    if (IsStoredColumn(*column) && IsTimeType(column->atttypid)) columns.push_back(column->attnum);
  }
  return columns;
}

StoredOptions OptionsWithDefaults(Relation table) {
  StoredOptions stored = ReadStoredOptions(RelationGetRelid(table));
  const AttrNumber time_column = ResolveOptions(table, stored).time_column;
  if (time_column != InvalidAttrNumber) {
    const std::string name = FormatColumnList(
        {{NameStr(TupleDescAttr(RelationGetDescr(table), time_column - 1)->attname)}});
    stored.emplace(kTimeColumnOption, name);
    stored.emplace(kOrderByOption, name);
  }
  for (const OptionDefinition& definition : OptionDefinitions()) {
    if (definition.default_text != nullptr)
      stored.emplace(definition.name, definition.default_text);
  }
  return stored;
}

}  // namespace columnar
