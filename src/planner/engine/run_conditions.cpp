#include "planner/engine/run_conditions.h"

#include "planner/engine/plan_inputs.h"

namespace columnar {
namespace {

// Returns those at or below the node. They stay declared above the node that sets them, where they
// never change. `of_subplans` has the same for each subplan.
Bitmapset* DeclareParametersBelow(Plan* plan, const List* of_subplans) {
  check_stack_depth();
  Bitmapset* found = nullptr;
  ForEachInput(plan, [&](Plan*& input) {
    found = bms_join(found, DeclareParametersBelow(input, of_subplans));
  });
  if (IsA(plan, WindowAgg)) {
    AnyNode(castNode(WindowAgg, plan)->runCondition, [&](Node* node) {
      if (IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC)
        found = bms_add_member(found, castNode(Param, node)->paramid);
      return false;
    });
  }
  const auto add_subplan = [&](int id) {
    found = bms_add_members(found, static_cast<Bitmapset*>(list_nth(of_subplans, id - 1)));
  };
  if (IsA(plan, CteScan)) add_subplan(castNode(CteScan, plan)->ctePlanId);
  const bool is_join = IsA(plan, NestLoop) || IsA(plan, MergeJoin) || IsA(plan, HashJoin);
  for (const List* expressions : {plan->initPlan, plan->targetlist, plan->qual,
                                  is_join ? reinterpret_cast<Join*>(plan)->joinqual : NIL}) {
    AnyNode(expressions, [&](Node* node) {
      if (IsA(node, SubPlan)) add_subplan(castNode(SubPlan, node)->plan_id);
      return false;
    });
  }
  if (found == nullptr) return nullptr;
  plan->extParam = bms_union(plan->extParam, found);
  plan->allParam = bms_union(plan->allParam, found);
  return found;
}

}  // namespace

void DeclareParametersOfRunConditions(PlannedStmt* statement) {
  if (statement->paramExecTypes == NIL) return;
  List* of_subplans = NIL;
  while (list_length(of_subplans) < list_length(statement->subplans))
    of_subplans = lappend(of_subplans, nullptr);
  // A subplan is listed after those that it uses.
  for (int place = 0; place < list_length(of_subplans); ++place) {
    if (auto* plan = static_cast<Plan*>(list_nth(statement->subplans, place)))
      lfirst(list_nth_cell(of_subplans, place)) = DeclareParametersBelow(plan, of_subplans);
  }
  DeclareParametersBelow(statement->planTree, of_subplans);
}

}  // namespace columnar
