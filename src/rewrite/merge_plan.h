// Plans the aggregation that turns states into a query's groups.
#pragma once

#include "rewrite/view_cost.h"

namespace columnar::rewrite {

// `states` comes from PlanStates, and `filters` are those that it did not apply. The plan's columns
// are the query's groups and then its aggregates.
Plan* PlanMerge(const ViewMatch& match, Plan* states, List* filters, const ViewCost& cost);

// The OIDs of the functions that computing, merging and finishing the match's parts calls.
List* MergingFunctions(const ViewMatch& match);

}  // namespace columnar::rewrite
