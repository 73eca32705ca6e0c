#pragma once

// Keeps a state table small. All of it needs the upkeep lock (see repair.h).

#include "views/continuous_view.h"
#include "views/definition/time_axis.h"

namespace columnar::views {

// Merges the states in `span` into one for each group and kind.
void FoldStates(const ContinuousView& view, TimeSpan span);

// Makes the space of `garbage` deleted rows reusable, for a view that writers fill faster than
// autovacuum comes round. Only if `is_idle` are the files shortened, which locks writers out. Call
// it in a transaction that has done nothing else.
void VacuumStates(const ContinuousView& view, int64_t garbage, bool is_idle);

// Rewrites the state table if that is quick, nobody is using it, and a good part of its files is
// empty, as it is after many rows have been packed. Returns whether it did.
bool TryToShrinkStates(const ContinuousView& view);

// Gives the space of deleted states back, with readers and writers locked out. Fold first.
void ShrinkStates(const ContinuousView& view);

}  // namespace columnar::views
