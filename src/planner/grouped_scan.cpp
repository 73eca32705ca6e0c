#include "planner/grouped_scan.h"

#include <algorithm>
#include <bit>

#include "executor/expression_shapes.h"
#include "planner/scan_costs.h"
#include "planner/scan_path.h"

namespace columnar {
namespace {

bool CanAggregateOnBatches(List* outputs) {
  for (int place = 0; place < list_length(outputs); ++place) {
    Expr* output = ExprAt(outputs, place);
    if (!IsA(output, Aggref)) {
      if (!CanRunOnBatches(output)) return false;
    } else if (!CanRunOnBatches(AsExpr(castNode(Aggref, output)->args)) ||
               !CanRunOnBatches(castNode(Aggref, output)->aggfilter)) {
      return false;
    }
  }
  return true;
}

Path* GroupLeaf(const ScannedTable& table, const RelOptInfo* rel, PathTarget* target,
                bool parallel) {
  ScanRequest request;
  request.plan.mode = ScanMode::kAggregate;
  request.target = copy_pathtarget(target);
  request.plan.outputs = request.target->exprs = TranslateForTable(table, target->exprs, rel);
  request.workers = parallel ? WorkersFor(table) : 0;
  if (!table.quals_run_on_batches || (parallel && request.workers == 0) ||
      !CanAggregateOnBatches(request.plan.outputs)) {
    return nullptr;
  }
  Path* path = MakeScanPath(table, request);
  return parallel && !path->parallel_safe ? nullptr : path;
}

}  // namespace

Path* MakeGroupedScan(PlannerInfo* root, RelOptInfo* rel, List* leaves, PathTarget* target,
                      bool parallel) {
  List* scans = NIL;
  int workers = 0;
  for (int place = 0; place < list_length(leaves); ++place) {
    Path* scan =
        GroupLeaf(*static_cast<ScannedTable*>(list_nth(leaves, place)), rel, target, parallel);
    if (scan == nullptr || scan->parent == rel) return scan;
    scans = lappend(scans, scan);
    workers = std::max(workers, scan->parallel_workers);
  }
  const bool spreads_workers = parallel && enable_parallel_append;
  if (spreads_workers) {
    const int for_leaves = std::bit_width(static_cast<unsigned>(list_length(leaves)));
    workers = std::min(std::max(workers, for_leaves), max_parallel_workers_per_gather);
  }
  // With `rel` as its parent, the Append still prunes partitions at run time.
  AppendPath* append = create_append_path(root, rel, parallel ? NIL : scans, parallel ? scans : NIL,
                                          NIL, nullptr, workers, spreads_workers, -1);
  append->path.pathtarget = target;
  return &append->path;
}

Path* CollectRows(PlannerInfo* root, RelOptInfo* output, Path* path, List* pathkeys) {
  if (pathkeys != NIL) path = &create_sort_path(root, output, path, pathkeys, -1)->path;
  if (path->parallel_workers == 0) return path;
  double rows = clamp_row_est(path->rows * ProcessesOf(path));
  if (pathkeys == NIL) {
    return &create_gather_path(root, output, path, path->pathtarget, nullptr, &rows)->path;
  }
  return &create_gather_merge_path(root, output, path, path->pathtarget, pathkeys, nullptr, &rows)
              ->path;
}

}  // namespace columnar
