#pragma once

// Making the engine's plan nodes. Everything here may jump.

#include "planner/engine/conversion.h"

namespace columnar {

// A node that takes the place of `original`. `targets` and `quals` are over `outer` and `inner`.
struct Replacement {
  const Plan* original;
  EnginePlan plan;
  List* targets;
  List* quals;
  Plan* outer;
  Plan* inner = nullptr;
};

Plan* MakeEngineNode(Replacement node, const PlanPlace& place);

// The same with a sort above it, if the place needs one, by SortedColumns of the outer input.
Plan* MakeOrderedEngineNode(Replacement node, const List* order, const PlanPlace& place);

// Sets the keys of a sort by SortedColumns of `input`, and what the need allows it to leave undone.
void DescribeSort(const Plan* input, const List* order, const OrderNeed& need, EnginePlan& sort);

// A column of the outer input, from 1, under a collation.
Var* OuterColumn(const Plan* input, int place, Oid collation);
// A target list that passes on all of the outer input's columns.
List* PassingTargets(const Plan* input);

}  // namespace columnar
