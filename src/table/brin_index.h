#pragma once

// A BRIN index on a columnar table is accepted, so that schemas made for heap run unchanged, but it
// is neither filled nor used: every block has the least and greatest value of each column anyway.

#include "pg/postgres.h"

namespace columnar {

inline bool IsBrinIndex(Relation index) { return index->rd_rel->relam == BRIN_AM_OID; }

// Keeps such indexes from the planner.
void InitBrinIndexes();

}  // namespace columnar
