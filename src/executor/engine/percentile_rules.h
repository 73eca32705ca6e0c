#pragma once

#include "executor/engine/aggregate_calls.h"

namespace columnar {

// As AggregateRule's members.
Expr* LowerDiscretePercentile(const AggregateUse& use, AggregateCalls& calls);
Expr* LowerContinuousPercentile(const AggregateUse& use, AggregateCalls& calls);
const char* ObstacleToPercentile(const AggregateUse& use);

}  // namespace columnar
