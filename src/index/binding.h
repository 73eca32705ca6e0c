#pragma once

#include "pg/postgres.h"

namespace columnar {

// Rewrites, in place, each MATCH predicate on a column with an inverted index to name that index's
// parser with with_parser(). It is idempotent, and our planner hook does it for every query; call
// it to compare or store a query's meaning earlier than that. Throws rather than jumps.
//
// A predicate that stays bare means the default parser, and one that means the default parser
// usually stays bare. With `freeze`, those are given it outright, so that an index created later
// does not change them.
void BindMatchPredicates(Query* query, bool freeze = false);

// Makes a frozen query cut text as version 1 did. It is idempotent. These two call PostgreSQL
// unguarded.
void KeepVersion1Words(Query* query);
// Whether a frozen query cuts text, and only in that way.
bool HasVersion1Words(const Query* query, bool is_of_version_1);

void InstallMatchBinding();

}  // namespace columnar
