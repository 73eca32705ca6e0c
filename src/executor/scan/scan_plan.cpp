#include "executor/scan/scan_plan.h"

#include "executor/expression_shapes.h"
#include "pg/compat_executor.h"

namespace columnar {
namespace {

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
  for (List* part :
       {numbers, plan.trusted_qual_places, plan.sort_keys, plan.sort_clauses, plan.group_keys}) {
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
          .expected_rows = list_nth_int(numbers, 2),
          .never_more = list_nth_int(numbers, 3) != 0};
}

void AddNote(CustomScan* node, const char* note) {
  llast(node->custom_private) =
      lappend(static_cast<List*>(llast(node->custom_private)), makeString(pstrdup(note)));
}

void ExplainNotes(const CustomScan* node, ExplainState* explain) {
  List* notes = NIL;
  for (Node* note : Each<Node*>(static_cast<List*>(llast(node->custom_private))))
    notes = lappend(notes, strVal(note));
  if (explain->verbose && notes != NIL) ExplainPropertyList("Left to PostgreSQL", notes, explain);
}

void StoreScanPlan(ScanPlan plan, CustomScan* node) {
  node->scan.plan.qual = plan.quals;
  node->custom_exprs = list_concat_copy(plan.sort_keys, plan.group_keys);
  plan.sort_keys = plan.group_keys = NIL;
  node->custom_private = lappend(PackScanPlan(plan), NIL);
}

ScanPlan LoadScanPlan(const CustomScan* node) {
  ScanPlan plan = UnpackScanPlan(node->custom_private);
  plan.quals = node->scan.plan.qual;
  const int sort_keys = list_length(plan.sort_clauses);
  plan.sort_keys = list_truncate(list_copy(node->custom_exprs), sort_keys);
  plan.group_keys = list_copy_tail(node->custom_exprs, sort_keys);
  return plan;
}

}  // namespace columnar
