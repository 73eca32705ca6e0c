#pragma once

// What differs between PostgreSQL versions for src/executor and src/planner.

#include "pg/collations.h"
#include "pg/compat_rewrite.h"
#include "pg/postgres.h"

extern "C" {
#include <optimizer/appendinfo.h>
#include <storage/dsm.h>
#if PG_VERSION_NUM >= 160000
#include <nodes/queryjumble.h>
#else
#include <utils/queryjumble.h>
#endif
}

namespace columnar {

inline void CountRowsScanned(Relation table, uint64_t rows) {
  if (!pgstat_should_count_relation(table)) return;
#if PG_VERSION_NUM >= 160000
  table->pgstat_info->counts.tuples_returned += rows;
#else
  table->pgstat_info->t_counts.t_tuples_returned += rows;
#endif
}

// Makes the planner take any other path first.
inline void DisablePath(Path* path) {
#if PG_VERSION_NUM >= 180000
  ++path->disabled_nodes;
#else
  path->startup_cost += disable_cost;
  path->total_cost += disable_cost;
#endif
}

// Whether some of the Append's plans are left out at run time; if so, sets `kept` to the others.
inline bool PruneAppend(AppendState* node, Bitmapset** kept) {
  if (node->as_prune_state == nullptr || !node->as_prune_state->do_exec_prune) return false;
#if PG_VERSION_NUM >= 180000
  *kept = ExecFindMatchingSubPlans(node->as_prune_state, false, nullptr);
#else
  *kept = ExecFindMatchingSubPlans(node->as_prune_state, false);
#endif
  return true;
}

inline void CopyPruning(const MergeAppend* from, Append* to) {
#if PG_VERSION_NUM >= 180000
  to->part_prune_index = from->part_prune_index;
#else
  to->part_prune_info = from->part_prune_info;
#endif
}

inline bool IsRightAntiJoin([[maybe_unused]] JoinType type) {
#if PG_VERSION_NUM >= 160000
  return type == JOIN_RIGHT_ANTI;
#else
  return false;
#endif
}

inline bool IsRightSemiJoin([[maybe_unused]] JoinType type) {
#if PG_VERSION_NUM >= 180000
  return type == JOIN_RIGHT_SEMI;
#else
  return false;
#endif
}

inline constexpr bool kIntervalsMayBeInfinite = PG_VERSION_NUM >= 170000;

// Calls `visit` on each node beneath `node`, until it returns true.
inline bool WalkPlanStates(PlanState* node, bool (*visit)(PlanState*, void*), void* context) {
#if PG_VERSION_NUM >= 160000
  return planstate_tree_walker(node, visit, context);
#else
  return planstate_tree_walker(
      node, reinterpret_cast<bool (*)()>(reinterpret_cast<void (*)()>(visit)), context);
#endif
}

}  // namespace columnar
