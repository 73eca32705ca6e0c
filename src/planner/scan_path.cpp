#include "planner/scan_path.h"

#include "executor/expression_shapes.h"
#include "executor/scan/scan_node.h"
#include "executor/switches.h"
#include "pg/compat_executor.h"
#include "planner/scan_costs.h"

namespace columnar {
namespace {

Plan* PlanScan(PlannerInfo* root, RelOptInfo* rel, CustomPath* path, List* targets, List* clauses,
               List* /*children*/) {
  ScanPlan plan = UnpackScanPlan(path->custom_private);
  plan.hides_rows = rel->baserestrict_min_security < root->qual_security_level;
  for (int i = 0; i < list_length(clauses); ++i) {
    RestrictInfo* qual = list_nth_node(RestrictInfo, clauses, i);
    if (qual->pseudoconstant) continue;
    const int place = list_length(plan.quals);
    plan.quals = lappend(plan.quals, qual->clause);
    // Quals keep their order, so that none sees a row that an earlier one removes.
    if (plan.batch_quals == place && enable_vectorization && CanRunOnBatches(qual->clause)) {
      ++plan.batch_quals;
    }
    if (restriction_is_securely_promotable(qual, rel)) {
      plan.trusted_qual_places = lappend_int(plan.trusted_qual_places, place);
    }
  }
  CustomScan* node = makeNode(CustomScan);
  node->scan.plan.targetlist = targets;
  node->scan.scanrelid = rel->relid;
  node->flags = path->flags;
  node->methods = &kScanMethods;
  StoreScanPlan(plan, node);
  ++scans_planned;
  return &node->scan.plan;
}

// A path's expressions name only its own table, so they serve for any parent's child.
List* KeepForChildJoin(PlannerInfo* /*root*/, List* packed, RelOptInfo* /*child*/) {
  return packed;
}

constexpr CustomPathMethods kPathMethods = {"ColumnarScan", PlanScan, KeepForChildJoin};

uint32 CapabilitiesOf(ScanMode mode) {
  return CUSTOMPATH_SUPPORT_PROJECTION |
         (mode == ScanMode::kLatest ? 0 : CUSTOMPATH_SUPPORT_BACKWARD_SCAN);
}

}  // namespace

Path* MakeScanPath(const ScannedTable& table, const ScanRequest& request) {
  RelOptInfo* rel = table.rel;
  CustomPath* custom = makeNode(CustomPath);
  custom->flags = CapabilitiesOf(request.plan.mode);
  custom->custom_private = PackScanPlan(request.plan);
  custom->methods = &kPathMethods;

  Path* path = &custom->path;
  path->pathtype = T_CustomScan;
  path->parent = rel;
  path->pathtarget = rel->reltarget;
  path->param_info = get_baserel_parampathinfo(table.root, rel, request.outer_rels);
  path->pathkeys = request.pathkeys;
  path->parallel_aware = request.workers > 0;
  path->parallel_workers = request.workers;
  path->parallel_safe = rel->consider_parallel;
  for (List* own : {request.plan.sort_keys, request.plan.group_keys}) {
    path->parallel_safe = path->parallel_safe && is_parallel_safe(table.root, AsNode(own));
  }
  CostScan(table, request.plan, path);
  if (!enable_seqscan && table.settled_quals == NIL && table.narrowed_quals == NIL) {
    DisablePath(path);
  }
  return path;
}

int WorkersFor(const ScannedTable& table) {
  RelOptInfo* rel = table.rel;
  if (!rel->consider_parallel || !bms_is_empty(rel->lateral_relids)) return 0;
  return compute_parallel_worker(rel, rel->pages, -1, max_parallel_workers_per_gather);
}

}  // namespace columnar
