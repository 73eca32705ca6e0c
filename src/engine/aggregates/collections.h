#pragma once

// Aggregates whose result holds every value of the group, such as string_agg and array_agg.

#include <functional>
#include <string>

#include "engine/aggregates/aggregate_function.h"
#include "vector/array.h"

namespace columnar {

struct CollectionSpec {
  std::vector<ValueKind> kinds;  // of the arguments; the first is the value
  // Their inputs are places among the arguments. Ties come in the order of their slices.
  std::vector<OrderKey> order;
};

// Leaves out NULLs, and gives NULL if there is nothing else.
AggregateFunctionPtr MakeJoinedStrings(CollectionSpec spec, std::string separator);
AggregateFunctionPtr MakeArrayOfValues(CollectionSpec spec, ElementType element);

}  // namespace columnar
