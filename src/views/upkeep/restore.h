#pragma once

// A restore loads a table's rows first, arms its views later and grants rights last. Rows that
// expired in between would be in no view's history, so retention waits.

#include "views/continuous_view.h"

namespace columnar::views {

// Raises an error if a view on `table` is still being restored.
void CheckMayExpire(Oid table);

// Whether a view on `view` is.
bool ViewsOnViewAwaitRestore(const ContinuousView& view);

}  // namespace columnar::views
