#pragma once

// What differs between PostgreSQL versions for src/executor and src/planner.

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

// Whether the collation orders text as memcmp does.
inline bool CollatesAsBytes(Oid collation) {
  if (!OidIsValid(collation)) return false;
#if PG_VERSION_NUM >= 180000
  return pg_newlocale_from_collation(collation)->collate_is_c;
#else
  return lc_collate_is_c(collation);
#endif
}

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

// The clauses that PostgreSQL's own paths group by.
inline List* GroupClausesOf(PlannerInfo* root) {
#if PG_VERSION_NUM >= 160000
  return root->processed_groupClause;
#else
  return root->parse->groupClause;
#endif
}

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
