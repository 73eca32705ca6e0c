#include "planner/condition_order.h"

namespace columnar {

List* InEvaluationOrder(PlannerInfo* root, const List* conditions) {
  List* ordered = NIL;
  auto* costs = static_cast<Cost*>(palloc(list_length(conditions) * sizeof(Cost)));
  for (int i = 0; i < list_length(conditions); ++i) {
    auto* condition = static_cast<Node*>(list_nth(conditions, i));
    QualCost cost;
    cost_qual_eval_node(&cost, condition, root);
    int place = i;
    for (; place > 0 && costs[place - 1] > cost.per_tuple; --place) costs[place] = costs[place - 1];
    costs[place] = cost.per_tuple;
    ordered = list_insert_nth(ordered, place, condition);
  }
  return ordered;
}

}  // namespace columnar
