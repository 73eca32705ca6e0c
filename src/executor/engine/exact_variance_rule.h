#pragma once

#include "executor/engine/aggregate_calls.h"

namespace columnar {

// The variance of integers or numerics, or its root, to the digit as PostgreSQL gives it.
Expr* LowerExactVariance(const AggregateUse& use, AggregateCalls& calls, bool is_of_sample,
                         bool takes_root);

}  // namespace columnar
