// Plans what a rewritten query reads: the view's states, and the rest from the table.
#pragma once

#include "rewrite/view_cost.h"

namespace columnar::rewrite {

// States may stand for rows that have since been deleted, whose keys no function may see or fail
// on. This says whether `expression` only compares keys, and so is harmless on those too.
bool IsSafeOnAnyState(const ViewMatch& match, Expr* expression);

// A ViewAndRest node. Its target list holds the match's keys, parts and buckets, as expressions
// over the table. `filters` are applied to the states.
Plan* PlanStates(const ViewMatch& match, const List* filters, const ViewCost& cost);

}  // namespace columnar::rewrite
