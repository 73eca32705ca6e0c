#include "workload/definitions.h"

#include <algorithm>
#include <utility>

#include "pg/guard.h"
#include "pg/hooks.h"

namespace columnar::workload {
namespace {

std::shared_ptr<const Definitions> last_definitions = std::make_shared<Definitions>();
uint64_t changes_heard = 1;
uint64_t changes_read = 0;

void HearOfChange(Datum, int, uint32) {
  ++changes_heard;
  pg::policies_are_idle = false;
}

std::vector<Policy> ParseEnabledPolicies(const std::vector<PolicyRow>& rows) {
  std::vector<Policy> policies;
  for (const PolicyRow& row : rows) {
    if (!row.enabled) continue;
    try {
      policies.push_back({row.id, row.version, row.priority, row.name, row.group, row.conditions,
                          ParseConditions(row.conditions), ParseActions(row.actions)});
    } catch (const Error& error) {
      // An error here would fail every statement, even the one that drops the policy.
      pg::Report(LOG,
                 Format("ignoring workload policy \"%s\": %s", row.name.c_str(), error.what()));
    }
  }
  std::sort(policies.begin(), policies.end(), [](const Policy& a, const Policy& b) {
    return a.priority != b.priority ? a.priority > b.priority : a.id < b.id;
  });
  return policies;
}

bool TryToLockDefinitions(const Catalog& catalog) {
  if (!ConditionalLockRelationOid(catalog.policy_table, AccessShareLock)) return false;
  if (ConditionalLockRelationOid(catalog.group_table, AccessShareLock)) return true;
  UnlockRelationOid(catalog.policy_table, AccessShareLock);
  return false;
}

// Null if the tables are locked.
std::shared_ptr<const Definitions> ReadDefinitions() {
  auto definitions = std::make_shared<Definitions>();
  const std::optional<Catalog> found = Catalog::Find();
  if (!found) return definitions;
  const Catalog& catalog = *found;
  if (!pg::Call([&] { return TryToLockDefinitions(catalog); })) return nullptr;
  // The extension may have been dropped just before the locks were granted.
  if (pg::Call([&] { return get_rel_relkind(catalog.policy_table); }) == RELKIND_RELATION) {
    definitions->catalog = catalog;
    definitions->policies = ParseEnabledPolicies(catalog.ReadPolicies());
    definitions->groups = catalog.ReadGroups();
    for (const char* view : {"workload_policies", "workload_groups", "active_queries"}) {
      const Oid oid = pg::Call([&] { return get_relname_relid(view, catalog.schema); });
      if (OidIsValid(oid)) definitions->status_views.push_back(oid);
    }
  }
  pg::Call([&] {
    UnlockRelationOid(catalog.group_table, AccessShareLock);
    UnlockRelationOid(catalog.policy_table, AccessShareLock);
  });
  return definitions;
}

}  // namespace

const GroupRow* Definitions::FindGroup(std::string_view name) const {
  const auto found = std::ranges::find(groups, name, &GroupRow::name);
  return found != groups.end() ? &*found : nullptr;
}

bool DefinitionsAreCurrent(const Definitions& copy) {
  return changes_read == changes_heard && &copy == last_definitions.get();
}

const std::shared_ptr<const Definitions>& CurrentDefinitions() {
  while (changes_read != changes_heard) {
    const uint64_t heard = changes_heard;
    auto definitions = ReadDefinitions();
    if (definitions == nullptr) break;
    last_definitions = std::move(definitions);
    changes_read = heard;
  }
  return last_definitions;
}

void ListenForDefinitionChanges() {
  CacheRegisterSyscacheCallback(NAMESPACEOID, HearOfChange, 0);  // See AnnounceChange.
  CacheRegisterSyscacheCallback(AUTHOID, HearOfChange, 0);       // Policies go by roles' names.
}

}  // namespace columnar::workload
