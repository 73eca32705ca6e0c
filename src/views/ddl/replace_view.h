#pragma once

// A view whose query or types change is taken apart, with the views on it, and made anew under the
// same OID. What it cannot recompute is carried over (legacy.h).

#include "pg/hooks.h"
#include "views/continuous_view.h"

namespace columnar::views {

// `statement` has lost the options that are now in `options`.
void ReplaceContinuousView(const pg::UtilityCall& call, ViewStmt* statement, Oid view,
                           ViewOptions options, bool has_time_zone);

// Takes apart the views that use a column which the statement widens. Pass the result to
// RemakeViews.
List* TakeApartViewsOfWidenedColumns(const AlterTableStmt& statement, Oid table);
void RemakeViews(const List* taken_apart);

}  // namespace columnar::views
