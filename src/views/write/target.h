#pragma once

// Views that write each load's result to a table of the user's.

#include "views/continuous_view.h"

namespace columnar::views {

// The rule of such a view: for each column of `definition`, the target's column that it goes to.
Query* SelectFromTarget(const Query* definition, Oid target);

// Raises an error if loads that share the target's key cannot be put together.
void CheckTarget(const ContinuousView& view);

// Inserts `rows`, of the program's result_type, as the view's owner.
void WriteToTarget(const ContinuousView& view, Tuplestorestate* rows);

}  // namespace columnar::views
