#pragma once

// Where the columns in an expression of a view's query come from.

#include "pg/nodes.h"

namespace columnar::views {

// A copy of `expression`, which belongs to `query`, with what the columns of joins, subqueries and
// up to `view_levels` continuous views stand for written out.
Node* WriteOutColumns(const Query* query, const void* expression, int view_levels = 0);

// For a column in such a copy. InvalidOid if it is a function's or an outer query's.
inline Oid RelationOfColumn(const Var* column) { return column->varnosyn; }

inline bool HasAggregate(const void* expression) {
  return AnyNode(expression, [](Node* node) { return IsA(node, Aggref); });
}

}  // namespace columnar::views
