#include "workload/rules.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <string>
#include <utility>

#include "base/assertion.h"
#include "pg/guard.h"
#include "pg/hooks.h"
#include "workload/activity.h"

namespace columnar::workload {
namespace {

char* group_setting = nullptr;
bool policies_enabled = true;

struct Identity {
  Oid session_user = InvalidOid;
  Oid role = InvalidOid;
  bool like_a_dump = false;

  bool operator==(const Identity&) const = default;
};

std::atomic<const Rules*> session_rules = nullptr;
Identity rules_identity;
bool rules_inputs_changed = true;
std::vector<std::pair<int64_t, int>> setting_policies_met;  // Id and version.

// pg_dump's sessions and the scripts that it writes both start with these two settings.
Identity CurrentIdentity() {
  return {GetSessionUserId(), GetOuterUserId(), !row_security && *namespace_search_path == '\0'};
}

// A session outlives a role that is dropped.
std::string RoleName(Oid role) {
  const char* name = pg::Call([&] { return GetUserNameFromId(role, true); });
  return name != nullptr ? name : "";
}

bool AppliesInGroup(const Policy& policy, const std::string& group) {
  return policy.group.empty() || policy.group == group;
}

void ChooseSettingPolicy(const std::string& user, const std::string& group, Rules& rules) {
  for (const Policy& policy : rules.definitions->policies) {
    if (policy.actions.kind != ActionKind::kSet || !AppliesInGroup(policy, group) ||
        !policy.conditions.HoldFor(user)) {
      continue;
    }
    if (policy.conditions.thresholds.empty() ||
        std::ranges::count(setting_policies_met, std::pair(policy.id, policy.version)) != 0) {
      rules.setting = &policy;
      return;
    }
    rules.setting_later.push_back(&policy);
  }
}

void NoteWhatToMeasure(const Policy& policy, Rules& rules) {
  rules.watches_statements = true;
  for (const Threshold& threshold : policy.conditions.thresholds) {
    if (threshold.measure != &Usage::microseconds) {
      rules.needs_meter = true;
      rules.needs_memory |= threshold.measure == &Usage::peak_memory;
    } else if (policy.actions.kind == ActionKind::kCancel && threshold.at_least &&
               (rules.earliest_cancel < 0 || threshold.bound < rules.earliest_cancel)) {
      rules.earliest_cancel = threshold.bound;
    }
  }
}

// Returns the session's group.
std::string ChoosePolicies(const Identity& identity, Rules& rules) {
  std::string group = group_setting;
  if (!policies_enabled || IsBinaryUpgrade) return group;
  if (rules.definitions->policies.empty() && rules.definitions->groups.empty()) return group;
  const bool is_superuser = pg::Call([&] { return superuser_arg(identity.session_user); });
  if (is_superuser && identity.like_a_dump) return group;

  // SET ROLE can add limits, but it must not trade the user's settings for a role's.
  const std::string user = RoleName(identity.session_user);
  const std::string role = RoleName(identity.role);
  if (IsParallelWorker()) {
    group = SessionActivity().Group().data;
    // Only the leader knows which setting policies are still waiting for a statement.
    rules.needs_meter = SessionActivity().metered;
    rules.needs_memory = SessionActivity().meters_memory;
  } else {
    ChooseSettingPolicy(is_superuser ? role : user, group, rules);
    if (rules.setting != nullptr && !rules.setting->actions.group.empty()) {
      group = rules.setting->actions.group;
    }
  }
  for (const Policy& policy : rules.definitions->policies) {
    if (policy.actions.kind != ActionKind::kSet && AppliesInGroup(policy, group) &&
        (policy.conditions.HoldFor(user) || policy.conditions.HoldFor(role))) {
      (policy.actions.kind == ActionKind::kCancel ? rules.cancelling : rules.logging)
          .push_back(&policy);
    }
  }
  for (const PolicyList* list : {&rules.cancelling, &rules.logging, &rules.setting_later}) {
    for (const Policy* policy : *list) NoteWhatToMeasure(*policy, rules);
  }
  const GroupRow* row = rules.definitions->FindGroup(group);
  if (row != nullptr && row->max_concurrency > 0) {
    rules.limited_group = row;
    rules.watches_statements = true;
  }
  return group;
}

void NoteNewSetting() {
  rules_inputs_changed = true;
  pg::policies_are_idle = false;
}

// Only SET is checked against the catalog: other sources may serve several databases.
bool CheckGroupSetting(char** name, void**, GucSource source) {
  const bool is_known = pg::Entry([&] {
    return source != PGC_S_SESSION || !IsTransactionState() || IsParallelWorker() ||
           std::strcmp(*name, kDefaultGroup) == 0 ||
           CurrentDefinitions()->FindGroup(*name) != nullptr;
  });
  if (is_known && **name != '\0' && std::strlen(*name) < NAMEDATALEN) return true;
  GUC_check_errdetail("Workload group \"%s\" does not exist.", *name);
  return false;
}

const char* ShowGroupSetting() {
  static NameData name;
  if (MyBackendType != B_BACKEND && !IsParallelWorker()) return group_setting;
  Activity& activity = SessionActivity();
  if (!activity.sent_by_policy) return group_setting;
  name = activity.Group();
  return NameStr(name);
}

}  // namespace

const Rules* SessionRules() { return session_rules.load(std::memory_order_acquire); }

[[gnu::hot]] bool RulesAreStale() {
  return rules_inputs_changed || !DefinitionsAreCurrent(*SessionRules()->definitions) ||
         rules_identity != CurrentIdentity();
}

void RefreshRules() {
  COLUMNAR_ASSERT(IsTransactionState());
  rules_inputs_changed = true;
  const Identity identity = CurrentIdentity();
  auto rules = std::make_unique<Rules>();
  rules->definitions = CurrentDefinitions();
  const std::string group = ChoosePolicies(identity, *rules);
  if (!IsParallelWorker()) {
    Activity& activity = *pg::Call([] { return &SessionActivity(); });
    activity.SetGroup(group.c_str());
    activity.sent_by_policy = group != group_setting;
  }
  delete session_rules.exchange(rules.release());
  rules_identity = identity;
  rules_inputs_changed = false;
}

void RememberSettingPolicyMet(const Policy& policy) {
  setting_policies_met.emplace_back(policy.id, policy.version);
  rules_inputs_changed = true;
}

void ForgetSettingPoliciesMet() {
  rules_inputs_changed |= !setting_policies_met.empty();
  setting_policies_met.clear();
}

void DefineWorkloadSettings() {
  DefineCustomStringVariable(
      kGroupSetting, "Sets the session's workload group.", nullptr, &group_setting, kDefaultGroup,
      PGC_SUSET, GUC_NO_RESET_ALL, CheckGroupSetting, [](const char*, void*) { NoteNewSetting(); },
      ShowGroupSetting);
  DefineCustomBoolVariable(
      "columnar.enable_workload_policies", "Subjects the session to workload policies and groups.",
      nullptr, &policies_enabled, true, PGC_SUSET, GUC_NO_RESET_ALL, nullptr,
      [](bool, void*) { NoteNewSetting(); }, nullptr);
}

}  // namespace columnar::workload
