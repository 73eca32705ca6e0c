#pragma once

// What differs between PostgreSQL versions for src/gapfill.

#include "pg/compat_rewrite.h"

extern "C" {
#include <executor/executor.h>
#include <parser/parse_clause.h>
#include <parser/parse_coerce.h>
#include <rewrite/rewriteManip.h>
#include <windowapi.h>
}

namespace columnar::pg {

inline Node* MutateQuery(Query* query, NodeMutator mutator, void* context) {
  return reinterpret_cast<Node*>(query_tree_mutator(query, TreeCallback(mutator), context, 0));
}

// From 18 on, an output names a grouping key through a range table entry of its own.
inline Node* WithKeysSpelledOut([[maybe_unused]] Query* query, Node* expression) {
#if PG_VERSION_NUM >= 180000
  if (query->hasGroupRTE) return flatten_group_exprs(nullptr, query, expression);
#endif
  return expression;
}

// Gives `query` the range table and FROM of `model`, and no grouping.
inline void SelectFromSameAs(Query* query, const Query* model) {
  query->rtable = model->rtable;
  query->jointree = model->jointree;
  query->hasAggs = false;
  query->groupClause = NIL;
  query->groupDistinct = false;
  query->havingQual = nullptr;
#if PG_VERSION_NUM >= 160000
  query->rteperminfos = NIL;
#endif
#if PG_VERSION_NUM >= 180000
  query->hasGroupRTE = false;
#endif
}

// For a column that the outer join with this range table index can make NULL.
inline void MarkNullable([[maybe_unused]] Var* column, [[maybe_unused]] int join) {
#if PG_VERSION_NUM >= 160000
  column->varnullingrels = bms_make_singleton(join);
#endif
}

}  // namespace columnar::pg
