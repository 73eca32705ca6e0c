#include "executor/scan_plan.h"

#include "executor/expression_shapes.h"
#include "pg/compat_executor.h"

namespace columnar {
namespace {

bool CollectParams(Node* node, void* params) {
  if (node == nullptr) return false;
  if (!IsA(node, Param)) return WalkExpression(node, CollectParams, params);
  *static_cast<List**>(params) = lappend(*static_cast<List**>(params), node);
  return false;
}

// The planner has rewritten an aggregating node's quals to refer to its scan target list.
Node* RestoreScanTargets(Node* node, void* targets) {
  if (node == nullptr) return nullptr;
  if (!IsA(node, Var)) return MutateExpression(node, RestoreScanTargets, targets);
  const int place = castNode(Var, node)->varattno - 1;
  return reinterpret_cast<Node*>(
      list_nth_node(TargetEntry, static_cast<List*>(targets), place)->expr);
}

List* ListAt(List* lists, int place) { return static_cast<List*>(list_nth(lists, place)); }

}  // namespace

bool RanksByFirstKey(const ScanPlan& plan) {
  return PhysicalOrderOf(ExprAt(plan.sort_keys, 0),
                         linitial_node(SortGroupClause, plan.sort_clauses)->sortop) !=
         PhysicalOrder::kOther;
}

List* PackScanPlan(const ScanPlan& plan) {
  List* numbers = NIL;
  for (const int number : {static_cast<int>(plan.mode), plan.batch_quals, plan.expected_rows,
                           static_cast<int>(plan.never_more), static_cast<int>(plan.hides_rows)}) {
    numbers = lappend_int(numbers, number);
  }
  List* packed = NIL;
  for (List* part : {numbers, plan.trusted_qual_places, plan.sort_keys, plan.sort_clauses,
                     plan.group_keys, plan.outputs}) {
    packed = lappend(packed, part);
  }
  return packed;
}

ScanPlan UnpackScanPlan(List* packed) {
  List* numbers = ListAt(packed, 0);
  return {.mode = static_cast<ScanMode>(list_nth_int(numbers, 0)),
          .batch_quals = list_nth_int(numbers, 1),
          .hides_rows = list_nth_int(numbers, 4) != 0,
          .trusted_qual_places = ListAt(packed, 1),
          .sort_keys = ListAt(packed, 2),
          .sort_clauses = ListAt(packed, 3),
          .group_keys = ListAt(packed, 4),
          .outputs = ListAt(packed, 5),
          .expected_rows = list_nth_int(numbers, 2),
          .never_more = list_nth_int(numbers, 3) != 0};
}

void StoreScanPlan(ScanPlan plan, CustomScan* node) {
  node->scan.plan.qual = plan.quals;
  node->custom_exprs = list_concat_copy(plan.sort_keys, plan.group_keys);
  if (plan.mode == ScanMode::kAggregate) {
    ListCell* cell = nullptr;
    foreach (cell, plan.outputs) {
      node->custom_scan_tlist =
          lappend(node->custom_scan_tlist,
                  makeTargetEntry(static_cast<Expr*>(lfirst(cell)), foreach_current_index(cell) + 1,
                                  nullptr, false));
    }
    // Junk entries give the quals' columns something to refer to.
    List* columns = pull_var_clause(reinterpret_cast<Node*>(plan.quals), 0);
    node->custom_scan_tlist = add_to_flat_tlist(node->custom_scan_tlist, columns);
    for_each_from(cell, node->custom_scan_tlist, list_length(plan.outputs)) {
      lfirst_node(TargetEntry, cell)->resjunk = true;
    }
    // The planner does not look in the scan target list for the parameters that force a rescan.
    CollectParams(reinterpret_cast<Node*>(plan.outputs), &node->custom_exprs);
  }
  plan.sort_keys = plan.group_keys = plan.outputs = NIL;
  node->custom_private = PackScanPlan(plan);
}

ScanPlan LoadScanPlan(const CustomScan* node) {
  ScanPlan plan = UnpackScanPlan(node->custom_private);
  plan.quals = node->scan.plan.qual;
  if (plan.mode == ScanMode::kAggregate) {
    plan.outputs = get_tlist_exprs(node->custom_scan_tlist, false);
    plan.quals = reinterpret_cast<List*>(
        RestoreScanTargets(reinterpret_cast<Node*>(plan.quals), node->custom_scan_tlist));
  } else {
    const int sort_keys = list_length(plan.sort_clauses);
    plan.sort_keys = list_truncate(list_copy(node->custom_exprs), sort_keys);
    plan.group_keys = list_copy_tail(node->custom_exprs, sort_keys);
  }
  return plan;
}

}  // namespace columnar
