#include "planner/engine/engine_nodes.h"
#include "planner/engine/plan_order.h"

namespace columnar {

Conversion ConvertSort(Plan* plan, const PlanPlace& place) {
  EnginePlan sort;
  DescribeSort(plan->lefttree, OrderOf(plan), place.need, sort);
  Plan* input = ConvertPlan(plan->lefttree, place.Below({OrderNeed::kNone}, place.Repeats(plan)));
  return {MakeEngineNode({plan, sort, plan->targetlist, NIL, input}, place)};
}

}  // namespace columnar
