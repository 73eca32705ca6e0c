#include "options/column_changes.h"

#include <algorithm>

#include "options/open_relation.h"
#include "options/option_definitions.h"
#include "options/resolution.h"

namespace columnar {

FormerColumns::FormerColumns(Oid relation) : relation_(relation) {
  const OpenRelation table(relation, NoLock);
  TupleDesc descriptor = RelationGetDescr(table.get());
  for (int i = 0; i < descriptor->natts; ++i) {
    names_.emplace_back(NameStr(TupleDescAttr(descriptor, i)->attname));
  }
  time_columns_ = TimeColumnsOf(descriptor);
}

void FormerColumns::UpdateOptions() const {
  StoredOptions options = ReadStoredOptions(relation_);
  if (options.empty()) return;
  PinTimeColumn(options);
  for (const OptionDefinition& definition : OptionDefinitions()) {
    if (definition.names_columns) FollowColumns(definition.name, options);
  }
  WriteStoredOptions(relation_, options);
}

std::string FormerColumns::CurrentName(const std::string& former_name) const {
  const auto former = std::find(names_.begin(), names_.end(), former_name);
  if (former == names_.end()) return former_name;
  const OpenRelation table(relation_, NoLock);
  const FormData_pg_attribute* column =
      TupleDescAttr(RelationGetDescr(table.get()), static_cast<int>(former - names_.begin()));
  return column->attisdropped ? "" : NameStr(column->attname);
}

void FormerColumns::FollowColumns(const char* option, StoredOptions& options) const {
  const auto entry = options.find(option);
  if (entry == options.end()) return;
  std::vector<ListedColumn> kept;
  bool has_changed = false;
  for (ListedColumn& column : OptionValue(entry->first, entry->second).AsColumns(true)) {
    const std::string name = CurrentName(column.name);
    has_changed |= name != column.name;
    if (!name.empty()) {
      kept.push_back({name, column.descending, column.nulls_first});
    } else if (entry->first == kTimeColumnOption && HasRetention(options)) {
      throw Error(
          ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST,
          Format("cannot drop column \"%s\" because retention goes by it", column.name.c_str()))
          .Hint("Reset option \"retention\" or set another \"time_column\" first.");
    } else {
      pg::Report(NOTICE, Format("removing column \"%s\" from option \"%s\" of table \"%s\"",
                                column.name.c_str(), option,
                                pg::Call([&] { return get_rel_name(relation_); })));
    }
  }
  if (!has_changed) return;
  if (kept.empty()) {
    if (entry->first == kTimeColumnOption) options.erase(kTimeUnitOption);
    options.erase(entry);
  } else {
    entry->second = FormatColumnList(kept);
  }
}

// Retention must never pass to another column because the columns around it changed.
void FormerColumns::PinTimeColumn(StoredOptions& options) const {
  if (!HasRetention(options) || time_columns_.size() != 1) return;
  const OpenRelation table(relation_, NoLock);
  if (TimeColumnsOf(RelationGetDescr(table.get())) == time_columns_) return;
  options.emplace(kTimeColumnOption, FormatColumnList({{names_[time_columns_.front() - 1]}}));
}

}  // namespace columnar
