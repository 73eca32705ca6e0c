// The plan that answers from a view:
//
//   ViewAnswer          gives the query's groups and aggregates to the nodes above (answer_node.h)
//     Aggregate         once or twice: merges the parts (merge_plan.h)
//       ViewAndRest     the states of whole buckets, then the rest from the table (states_node.h)
//         ViewStates    a subplan (input_plans.h)
//         the table     planned and run if there are gaps (rest_query.h)
//
// The table stays in the statement's range table, so its privileges are checked as ever.
#pragma once

#include "rewrite/view_match.h"

namespace columnar::rewrite {

// `match` must live as long as the path. The caller fills in the costs.
Path* MakeViewPath(const ViewMatch& match, RelOptInfo* output, double groups, double states);

}  // namespace columnar::rewrite
