#pragma once

// Which of the rows behind a view a role may see.

#include "views/continuous_view.h"

namespace columnar::views {

// The driver, and then the joined relations.
List* AllSources(const ContinuousView& view);

// The first source whose columns in the view `role` may not read, or InvalidOid.
Oid FindUnreadableSource(const ContinuousView& view, Oid role);
// Raises the error for it.
void CheckMayReadSources(const ContinuousView& view, Oid role);

// False if `role` may not read a source, or a policy may hide some of its rows, or if that is so
// for the owner of the view that this one is on.
bool SeesAllRows(const ContinuousView& view, Oid role);

// If not, no state is written, since the owner can read them all.
inline bool OwnerSeesAllRows(const ContinuousView& view) { return SeesAllRows(view, view.owner); }

// The policies that apply to `role`, as a condition on the view's keys, which are the columns of
// range table entry 1. Null if they need more than the keys.
Node* PoliciesOnKeys(const ContinuousView& view, Oid role);

}  // namespace columnar::views
