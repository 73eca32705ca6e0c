#pragma once

// Every dump has the extension's own tables, which hold workload policies and groups. A role that
// may not set those must still be able to restore the rest without an error.

#include "pg/hooks.h"

namespace columnar::views {

// Both are for a session that is restoring, and do nothing if the role has the right.

// Reads and discards the rows of such a COPY, with a warning if there are any. False for any other.
bool SkipRestoredSettings(const pg::UtilityCall& call);
// Takes the call of setval out of a dump's query.
void SkipRestoredCounter(Query* query);

}  // namespace columnar::views
