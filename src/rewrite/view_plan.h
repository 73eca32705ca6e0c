// The plan that answers from a view:
//
//   ViewAnswer          gives the query's groups and aggregates to the nodes above (answer_node.h)
//     Aggregate         once or twice: merges the parts (merge_plan.h)
//       ViewAndRest     the states of whole buckets, then the rest from the table (states_node.h)
//         ViewStates    the scan of the view (states_plan.h)
//         the table     planned and run if there are gaps (rest_query.h)
//
// The table stays in the statement's range table, so its privileges are checked as ever.
#pragma once

#include "rewrite/view_cost.h"

namespace columnar::rewrite {

// How many such plans this session has made.
extern uint64_t view_plan_count;

// `match` must live as long as the path.
Path* MakeViewPath(const ViewMatch& match, const ViewCost& cost, RelOptInfo* output);

}  // namespace columnar::rewrite
