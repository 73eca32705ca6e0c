#pragma once

#include "engine/aggregates/aggregate_function.h"

namespace columnar {

struct AggregateCall {
  AggregateFunctionPtr function;
  std::vector<InputId> arguments;
  std::optional<InputId> filter;  // a boolean
  // If there are any, the function sees a row for each combination that these, in normal form, have
  // in a group.
  std::vector<InputId> distinct_keys;
  // With those: it gets one more argument, which is how many rows had the value.
  bool takes_counts = false;
};

struct GroupingSpec {
  std::vector<InputId> keys;  // in normal form
  // Each lists places in `keys`. There is one unless the query has grouping sets.
  std::vector<std::vector<size_t>> sets;
  std::vector<AggregateCall> calls;
  double expected_groups = 0;
  double expected_rows = 0;
};

// Its columns are the keys, which are NULL outside their sets, the number of the set, and then the
// results of each call.
OperatorPtr MakeGrouping(const EngineContext& context, OperatorUsage& usage, OperatorPtr input,
                         GroupingSpec spec);

}  // namespace columnar
