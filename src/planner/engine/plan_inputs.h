#pragma once

#include "executor/engine/batch_nodes.h"
#include "executor/engine/engine_node.h"

namespace columnar {

// Calls `visit` with a reference to each of a node's inputs. Workers' plans are left alone.
template <typename Visit>
void ForEachInput(Plan* plan, Visit&& visit) {
  if (IsA(plan, Gather) || IsA(plan, GatherMerge)) return;
  List* many = IsA(plan, Append)        ? castNode(Append, plan)->appendplans
               : IsA(plan, MergeAppend) ? castNode(MergeAppend, plan)->mergeplans
                                        : NIL;
  for (int i = 0; i < list_length(many); ++i) {
    auto* input = static_cast<Plan*>(list_nth(many, i));
    visit(input);
    lfirst(list_nth_cell(many, i)) = input;
  }
  if (IsA(plan, SubqueryScan)) visit(castNode(SubqueryScan, plan)->subplan);
  if (IsA(plan, ForeignScan) ||
      (IsA(plan, CustomScan) && !IsEngineNode(plan) && !PassesOuterPlanOn(plan)))
    return;
  if (plan->lefttree != nullptr) visit(plan->lefttree);
  if (plan->righttree != nullptr) visit(plan->righttree);
}

}  // namespace columnar
