#pragma once

// Arming a view gives its tables their triggers and ties its relations together. None of that is
// dumped: it is done again whenever the marker (see trigger_catalog.h) is created.

#include "views/catalog/trigger_catalog.h"

namespace columnar::views {

// Raises an error unless the current user may have the view follow its tables.
void CheckSources(const ContinuousView& view);

// Raises an error if writes to `table` could escape the view's triggers.
void CheckFollowable(const ContinuousView& view, Oid table);

// Creates the marker, which arms the view.
void CreateMarker(const ContinuousView& view);

// Call it once the marker exists, whoever made it.
void ArmView(Oid state);

// Locks the view and its tables against everybody.
void LockFollowedTables(const Marker& marker);

// Makes the view's relations separate objects again, before the marker is dropped.
void DisarmView(const Marker& marker);

// For one table, which is `source` or a partition of it.
void FollowTable(const ContinuousView& view, Oid source, Oid table);
void UnfollowTable(Oid state, Oid source, Oid table);

// Whether UnfollowTable is at work.
bool IsUnfollowing();

}  // namespace columnar::views
