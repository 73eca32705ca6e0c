#pragma once

// Lets a dump make and fill the relations behind a view.

#include "pg/hooks.h"

namespace columnar::views {

// Runs the statement and returns true if it is one of those that need help. Only for a session
// that is restoring.
bool RunRestoringStatement(const pg::UtilityCall& call);

void InitRestoredStorage();

}  // namespace columnar::views
