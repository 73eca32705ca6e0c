#pragma once

// PostgreSQL does not run the nodes inside the engine, so for EXPLAIN ANALYZE these count in its
// place.

#include "executor/engine/tree_builder.h"

namespace columnar {

// The node's rows, and the time of its slowest lane.
OperatorPtr Measure(TreeBuilder& builder, PlanState* node, OperatorPtr input);

// MakeFilter, and the rows that it removes.
OperatorPtr MeasureFiltered(TreeBuilder& builder, PlanState* node, OperatorPtr input,
                            std::function<std::vector<PredicatePtr>()> compile);

}  // namespace columnar
