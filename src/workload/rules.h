#pragma once

// The policies and the group that apply to this session, given its user and its settings.

#include <memory>
#include <vector>

#include "workload/definitions.h"

namespace columnar::workload {

// Highest priority first. Only their thresholds are left to check.
using PolicyList = std::vector<const Policy*>;

struct Rules {
  std::shared_ptr<const Definitions> definitions;  // Owns what the pointers point to.
  PolicyList cancelling;
  PolicyList logging;
  PolicyList setting_later;  // Those that take over from `setting` once a statement meets them.
  const Policy* setting = nullptr;
  const GroupRow* limited_group = nullptr;
  bool watches_statements = false;  // Whether any of the above is to be checked for each one.
  bool needs_meter = false;         // Whether one looks at rows, bytes or memory.
  bool needs_memory = false;
  int64_t earliest_cancel = -1;  // The least time limit in microseconds, if there is one.
};

// Safe in a signal handler.
inline const Policy* FirstMatch(const PolicyList& policies, const Usage& usage) {
  for (const Policy* policy : policies) {
    if (policy->conditions.HoldFor(usage)) return policy;
  }
  return nullptr;
}

// Null until the first refresh. Safe in a signal handler.
const Rules* SessionRules();

bool RulesAreStale();

// Invalidates the last rules and all pointers into them. Needs a transaction. Throws.
void RefreshRules();

// From the next refresh on, the policy counts as matching, until it is altered. Throws.
void RememberSettingPolicyMet(const Policy& policy);
// For DISCARD ALL, after which a pooled connection serves somebody else.
void ForgetSettingPoliciesMet();

void DefineWorkloadSettings();

}  // namespace columnar::workload
