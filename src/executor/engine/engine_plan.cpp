#include "executor/engine/engine_plan.h"

#include <array>

namespace columnar {
namespace {

constexpr std::array kPlanLists = {&EnginePlan::leaves,        &EnginePlan::keys,
                                   &EnginePlan::clauses,       &EnginePlan::sets,
                                   &EnginePlan::limits,        &EnginePlan::key_conditions,
                                   &EnginePlan::inner_keys,    &EnginePlan::conditions,
                                   &EnginePlan::frame_offsets, &EnginePlan::moved_keys};
constexpr std::array kPlanNumbers = {&EnginePlan::cluster_keys, &EnginePlan::expected_groups,
                                     &EnginePlan::limited_keys, &EnginePlan::frame_options};
constexpr std::array kPlanFlags = {&EnginePlan::keeps_result,   &EnginePlan::keeps_ties,
                                   &EnginePlan::keeps_order,    &EnginePlan::builds_outer,
                                   &EnginePlan::range_descends, &EnginePlan::range_has_nulls_first};

// EXPLAIN can print a window function only in a node of PostgreSQL's own.
Node* AsShown(Node* leaf) {
  if (!IsA(leaf, WindowFunc)) return leaf;
  const WindowFunc* call = castNode(WindowFunc, leaf);
  return AsNode(makeFuncExpr(call->winfnoid, call->wintype, call->args, call->wincollid,
                             call->inputcollid, COERCE_EXPLICIT_CALL));
}

}  // namespace

void StoreEnginePlan(const EnginePlan& plan, CustomScan* node) {
  List* notes = node->custom_private != NIL ? static_cast<List*>(llast(node->custom_private)) : NIL;
  List* numbers = lappend_int(lappend_int(NIL, static_cast<int>(plan.step)), plan.join_type);
  for (const auto number : kPlanNumbers) numbers = lappend_int(numbers, plan.*number);
  for (const auto flag : kPlanFlags) numbers = lappend_int(numbers, plan.*flag ? 1 : 0);
  node->custom_private = ListOf({numbers});
  for (const auto list : kPlanLists)
    node->custom_private = lappend(node->custom_private, plan.*list);
  node->custom_private = lappend(node->custom_private, notes);

  List* shown = NIL;
  for (Node* leaf : Each<Node*>(plan.leaves)) {
    shown = lappend(shown,
                    makeTargetEntry(AsExpr(AsShown(leaf)), list_length(shown) + 1, nullptr, false));
  }
  node->custom_scan_tlist = shown;
}

EnginePlan LoadEnginePlan(const CustomScan* node) {
  const List* packed = node->custom_private;
  const auto* numbers = static_cast<List*>(linitial(packed));
  EnginePlan plan;
  int place = 0;
  plan.step = static_cast<EngineStep>(list_nth_int(numbers, place++));
  plan.join_type = static_cast<JoinType>(list_nth_int(numbers, place++));
  for (const auto number : kPlanNumbers) plan.*number = list_nth_int(numbers, place++);
  for (const auto flag : kPlanFlags) plan.*flag = list_nth_int(numbers, place++) != 0;
  place = 1;
  for (const auto list : kPlanLists) plan.*list = static_cast<List*>(list_nth(packed, place++));
  return plan;
}

}  // namespace columnar
