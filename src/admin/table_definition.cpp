// What columnar.show_create_table cannot read from the catalogs.

#include "admin/result_rows.h"
#include "options/open_relation.h"
#include "options/option_definitions.h"
#include "options/partition_options.h"
#include "options/resolution.h"
#include "views/jobs.h"

namespace columnar {
namespace {

// Whether the table would have this value if its CREATE TABLE left the option out.
bool IsImpliedOption(Relation table, const StoredOptions& inherited, const StoredOptions& all,
                     const std::string& name, const std::string& value) {
  if (const auto entry = inherited.find(name); entry != inherited.end()) {
    return entry->second == value;
  }
  if (name == kTimeColumnOption) {
    return TimeColumnsOf(RelationGetDescr(table)).size() == 1 ||
           !ReadStoredOptions(RelationGetRelid(table)).contains(name);
  }
  if (name == kOrderByOption) {
    const auto time_column = all.find(kTimeColumnOption);
    return time_column != all.end() && time_column->second == value;
  }
  const char* default_text = FindOptionDefinition(name)->default_text;
  return default_text != nullptr && value == default_text;
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_table_options) {
  ResultRows rows(fcinfo);
  OpenRelation table(PG_GETARG_OID(0), AccessShareLock, OpenRelation::IfMissing::kSkip);
  table.ReleaseAtClose(AccessShareLock);
  const RelationEntry entry = LookUpRelation(PG_GETARG_OID(0));
  if (!table || (!IsColumnarTable(entry) && !IsColumnarParent(entry))) PG_RETURN_VOID();

  const StoredOptions all = OptionsWithDefaults(table.get());
  const StoredOptions inherited = WithInheritedOptions(entry, {});
  for (const OptionDefinition& definition : OptionDefinitions()) {
    const auto option = all.find(definition.name);
    if (option == all.end() || option->first == kPartitionMethodOption) continue;
    const auto& [name, value] = *option;
    rows.Text(name).Text(value).Boolean(IsImpliedOption(table.get(), inherited, all, name, value));
    rows.End();
  }
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_require_table) {
  const OpenRelation table(PG_GETARG_OID(0), AccessShareLock);
  const RelationEntry entry = LookUpRelation(PG_GETARG_OID(0));
  if (entry.stores_rows() || entry.is_partitioned()) PG_RETURN_OID(entry.oid);
  throw Error(ERRCODE_WRONG_OBJECT_TYPE, Format("\"%s\" is not a table", NameStr(entry.name)));
}

COLUMNAR_SQL_FUNCTION(columnar_view_statements) {
  ResultRows rows(fcinfo);
  for (const std::string& statement : ContinuousViewStatements(PG_GETARG_OID(0))) {
    std::string_view text = statement;
    if (text.ends_with(';')) text.remove_suffix(1);
    rows.Text(text).End();
  }
  PG_RETURN_VOID();
}

}  // namespace columnar
