#pragma once

// The settings that a policy holds in this session.

#include "workload/policy.h"

namespace columnar::workload {

// Throws unless the setting exists, the value suits it, and the current user could SET it.
void CheckMayImpose(const Setting& setting);

// Replaces the imposed settings by those of `policy`, or by none. It is not undone by a rollback.
// Returns whether that is a change. Throws.
bool ImposeSettings(const Policy* policy);

bool HasImposedSettings();

enum class Reimpose {
  kAll,
  kAllWithNotice,
  // Inside a statement. The likes of search_path and TimeZone are left to functions' SET clauses,
  // on which their safety and their results may depend.
  kResourceLimits,
};

// Undoes any SET of an imposed setting. Raises PostgreSQL's errors.
void ReimposeSettings(Reimpose which);

}  // namespace columnar::workload
