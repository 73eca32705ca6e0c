#pragma once

// An aggregate that is added to a view with history is unknown for every group that has some. The
// stored query says so itself, and needs no other record:
//
//   CASE WHEN count('added 1') = count(*) THEN aggregate END
//
// The states from before the first addition have no value for that count.

#include "views/continuous_view.h"

namespace columnar::views {

// Guards those aggregates of `definition` that some of the states of `old` cannot give.
void GuardAddedAggregates(Query* definition, const ContinuousView& old);

// The position of the part of `old` that `wanted` is, or else holds the same sketch as; or -1.
int FindSourcePart(const ContinuousView& old, const Aggref* wanted);

// A copy with the bare aggregates.
Node* WithoutGuards(const void* expression);

}  // namespace columnar::views
