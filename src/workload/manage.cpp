// The SQL functions that create, alter and drop policies and groups.

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "pg/guard.h"
#include "workload/catalog.h"
#include "workload/imposed_settings.h"
#include "workload/policy.h"

namespace columnar::workload {
namespace {

constexpr int kHighestPriority = 100;
constexpr int kDefaultQueueSize = 1000;  // As in the view columnar.workload_groups.

class Arguments {
 public:
  explicit Arguments(FunctionCallInfo call) : fcinfo(call) {}

  bool Has(int position) const { return !PG_ARGISNULL(position); }
  bool Flag(int position) const { return Has(position) && PG_GETARG_BOOL(position); }

  std::string Text(int position) const {
    if (!Has(position)) return "";
    return pg::Call([&] { return TextDatumGetCString(PG_GETARG_DATUM(position)); });
  }

  int32_t Integer(int position, const char* name, int32_t most) const {
    return InRange(PG_GETARG_INT32(position), name, most, "");
  }

  int32_t Milliseconds(int position, const char* name, int32_t most) const {
    const Interval* span = PG_GETARG_INTERVAL_P(position);
    const double days = span->day + static_cast<double>(span->month) * DAYS_PER_MONTH;
    const double milliseconds = days * SECS_PER_DAY * 1000 + static_cast<double>(span->time) / 1000;
    return InRange(milliseconds, name, most, " ms");
  }

 private:
  static int32_t InRange(double value, const char* name, int32_t most, const char* unit) {
    if (value < 0 || value > most) {
      throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                  Format("%s must be between 0 and %d%s", name, most, unit));
    }
    return static_cast<int32_t>(std::ceil(value));
  }

  FunctionCallInfo fcinfo;  // The name that PostgreSQL's macros expect.
};

// One transaction at a time changes the definitions. Readers are not blocked.
Catalog LockCatalog(FunctionCallInfo fcinfo) {
  const std::optional<Catalog> catalog = Catalog::Find();
  if (!catalog) throw Error(ERRCODE_UNDEFINED_TABLE, "the tables of workload policies are missing");
  pg::Call([&] {
    PreventCommandIfReadOnly(psprintf("%s()", get_func_name(fcinfo->flinfo->fn_oid)));
    LockRelationOid(catalog->policy_table, ShareRowExclusiveLock);
    LockRelationOid(catalog->group_table, ShareRowExclusiveLock);
  });
  return *catalog;
}

void CheckName(const std::string& name, const char* kind) {
  if (name.empty()) throw Error(ERRCODE_INVALID_NAME, Format("workload %s needs a name", kind));
  if (name.size() >= NAMEDATALEN) {
    throw Error(ERRCODE_NAME_TOO_LONG, Format("workload %s name \"%s\" is longer than %d bytes",
                                              kind, name.c_str(), NAMEDATALEN - 1));
  }
}

std::optional<PolicyRow> FindPolicyRow(const Catalog& catalog, const std::string& name) {
  CheckName(name, "policy");
  for (const PolicyRow& row : catalog.ReadPolicies()) {
    if (row.name == name) return row;
  }
  return std::nullopt;
}

GroupRow NewGroupRow(const std::string& name) {
  GroupRow row;
  row.name = name;
  row.max_queue_size = kDefaultQueueSize;
  return row;
}

std::optional<GroupRow> FindGroupRow(const Catalog& catalog, const std::string& name) {
  CheckName(name, "group");
  for (const GroupRow& row : catalog.ReadGroups()) {
    if (row.name == name) return row;
  }
  if (name == kDefaultGroup) return NewGroupRow(name);
  return std::nullopt;
}

void RefuseOrSkip(bool skip, int code, const std::string& message) {
  if (!skip) throw Error(code, message);
  pg::Report(NOTICE, message + ", skipping");
}

void ReportMissing(const char* kind, const std::string& name, bool skip = false) {
  RefuseOrSkip(skip, ERRCODE_UNDEFINED_OBJECT,
               Format("workload %s \"%s\" does not exist", kind, name.c_str()));
}

void ReportDuplicate(const char* kind, const std::string& name, bool skip) {
  RefuseOrSkip(skip, ERRCODE_DUPLICATE_OBJECT,
               Format("workload %s \"%s\" already exists", kind, name.c_str()));
}

void CheckConditions(const std::string& text) {
  for (const UserCondition& user : ParseConditions(text).users) {
    if (!OidIsValid(pg::Call([&] { return get_role_oid(user.name.c_str(), true); }))) {
      pg::Report(NOTICE, Format("role \"%s\" does not exist yet", user.name.c_str()));
    }
  }
}

void CheckActions(const Catalog& catalog, const std::string& text) {
  const Actions actions = ParseActions(text);
  for (const Setting& setting : actions.settings) CheckMayImpose(setting);
  if (!actions.group.empty() && !FindGroupRow(catalog, actions.group)) {
    pg::Report(NOTICE, Format("workload group \"%s\" does not exist yet", actions.group.c_str()));
  }
}

// Both the create and the alter functions take these arguments, in this order.
void StorePolicy(const Catalog& catalog, const Arguments& arguments, PolicyRow row) {
  enum { kConditions = 1, kActions, kPriority, kEnabled, kGroup };
  const bool is_new = row.id == 0;
  if (arguments.Has(kEnabled)) row.enabled = arguments.Flag(kEnabled);
  if (arguments.Has(kPriority)) {
    row.priority = arguments.Integer(kPriority, "priority", kHighestPriority);
  }
  if (is_new || arguments.Has(kConditions)) {
    row.conditions = arguments.Text(kConditions);
    CheckConditions(row.conditions);
  }
  if (arguments.Has(kActions)) row.actions = arguments.Text(kActions);
  // Whoever changes a policy becomes its author, but anyone who manages may turn one off.
  if (is_new || arguments.Has(kActions) || arguments.Has(kConditions) || row.enabled) {
    CheckActions(catalog, row.actions);
  }
  if (arguments.Has(kGroup)) {
    row.group = arguments.Text(kGroup);
    if (!row.group.empty() && !FindGroupRow(catalog, row.group)) ReportMissing("group", row.group);
  }
  if (!is_new) ++row.version;
  catalog.Store(row);
}

void StoreGroup(const Catalog& catalog, const Arguments& arguments, GroupRow row) {
  constexpr int32_t kMost = std::numeric_limits<int32_t>::max();
  if (arguments.Has(1)) row.max_concurrency = arguments.Integer(1, "max_concurrency", kMost);
  if (arguments.Has(2)) row.max_queue_size = arguments.Integer(2, "max_queue_size", kMost);
  if (arguments.Has(3)) row.queue_timeout_ms = arguments.Milliseconds(3, "queue_timeout", kMost);
  catalog.Store(row);
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_create_workload_policy) {
  const Arguments arguments(fcinfo);
  const Catalog catalog = LockCatalog(fcinfo);
  PolicyRow row;
  row.name = arguments.Text(0);
  if (FindPolicyRow(catalog, row.name)) {
    ReportDuplicate("policy", row.name, arguments.Flag(6));
  } else {
    StorePolicy(catalog, arguments, row);
  }
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_alter_workload_policy) {
  const Arguments arguments(fcinfo);
  const Catalog catalog = LockCatalog(fcinfo);
  if (const auto row = FindPolicyRow(catalog, arguments.Text(0))) {
    StorePolicy(catalog, arguments, *row);
  } else {
    ReportMissing("policy", arguments.Text(0));
  }
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_drop_workload_policy) {
  const Arguments arguments(fcinfo);
  const Catalog catalog = LockCatalog(fcinfo);
  if (const auto row = FindPolicyRow(catalog, arguments.Text(0))) {
    catalog.Remove(*row);
  } else {
    ReportMissing("policy", arguments.Text(0), arguments.Flag(1));
  }
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_create_workload_group) {
  const Arguments arguments(fcinfo);
  const Catalog catalog = LockCatalog(fcinfo);
  const std::string name = arguments.Text(0);
  if (FindGroupRow(catalog, name)) {
    ReportDuplicate("group", name, arguments.Flag(4));
  } else {
    StoreGroup(catalog, arguments, NewGroupRow(name));
  }
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_alter_workload_group) {
  const Arguments arguments(fcinfo);
  const Catalog catalog = LockCatalog(fcinfo);
  if (const auto row = FindGroupRow(catalog, arguments.Text(0))) {
    StoreGroup(catalog, arguments, *row);
  } else {
    ReportMissing("group", arguments.Text(0));
  }
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_drop_workload_group) {
  const Arguments arguments(fcinfo);
  const Catalog catalog = LockCatalog(fcinfo);
  const std::string name = arguments.Text(0);
  if (name == kDefaultGroup) {
    throw Error(ERRCODE_RESERVED_NAME, "cannot drop the default workload group \"normal\"");
  }
  const auto row = FindGroupRow(catalog, name);
  if (!row) {
    ReportMissing("group", name, arguments.Flag(1));
    PG_RETURN_VOID();
  }
  for (const PolicyRow& policy : catalog.ReadPolicies()) {
    if (policy.group != name) continue;
    throw Error(
        ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST,
        Format("cannot drop workload group \"%s\" because policy \"%s\" is restricted to it",
               name.c_str(), policy.name.c_str()))
        .Hint("Drop the policy, or alter it with workload_group => ''.");
  }
  catalog.Remove(*row);
  PG_RETURN_VOID();
}

}  // namespace columnar::workload
