#pragma once

// What differs between PostgreSQL versions for src/index.

#include "pg/compat_rewrite.h"
#include "pg/postgres.h"

extern "C" {
#include <access/gin.h>
#include <catalog/pg_language.h>
#include <utils/formatting.h>
}

namespace columnar::pg {

// The expressions that the columns of a join or of a grouping step stand for; NIL for other kinds.
inline List* AliasedExpressions(const RangeTblEntry* entry) {
#if PG_VERSION_NUM >= 180000
  if (entry->rtekind == RTE_GROUP) return entry->groupexprs;
#endif
  return entry->rtekind == RTE_JOIN ? entry->joinaliasvars : NIL;
}

}  // namespace columnar::pg
