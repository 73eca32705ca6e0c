#pragma once

#include <array>

#include "pg/postgres.h"

namespace columnar::pg {

// Where the relation's fetched and hit pages are counted; nulls if they are not. Jumps.
inline std::array<PgStat_Counter*, 2> BlockCountersOf(Relation relation) {
  if (!pgstat_should_count_relation(relation)) return {};
#if PG_VERSION_NUM >= 160000
  return {&relation->pgstat_info->counts.blocks_fetched, &relation->pgstat_info->counts.blocks_hit};
#else
  return {&relation->pgstat_info->t_counts.t_blocks_fetched,
          &relation->pgstat_info->t_counts.t_blocks_hit};
#endif
}

}  // namespace columnar::pg
