#pragma once

// string_agg, array_agg and jsonb_agg, as AggregateRules.

#include "executor/engine/aggregate_calls.h"

namespace columnar {

Expr* LowerJoinedStrings(const AggregateUse& use, AggregateCalls& calls);
const char* ObstacleToJoinedStrings(const AggregateUse& use);

Expr* LowerArrayOfValues(const AggregateUse& use, AggregateCalls& calls);
Expr* LowerJsonbOfValues(const AggregateUse& use, AggregateCalls& calls);
const char* ObstacleToArrayOfValues(const AggregateUse& use);

}  // namespace columnar
