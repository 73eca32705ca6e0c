#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pg/postgres.h"

namespace columnar {

// What an inverted index covers: a column, or the text at some object keys of a jsonb column.
struct ColumnPath {
  AttrNumber column = InvalidAttrNumber;
  std::vector<std::string> keys;  // outermost first

  bool operator==(const ColumnPath&) const = default;
};

// These two call PostgreSQL unguarded.

// Looks through the casts and collations that leave a value as it is.
Expr* WithoutRelabeling(Expr* expression);

// If `expression` takes constant object keys of a jsonb value, by ->, ->>, #>, #>> or subscripts,
// puts them at the front of `keys` as C strings and returns that value. Otherwise returns
// `expression`. Either way the result is without relabeling.
Expr* PeelJsonKeys(Expr* expression, List*& keys);

ColumnPath MakeColumnPath(AttrNumber column, List* keys);

// Guards itself.
std::optional<ColumnPath> ColumnPathOf(Expr* expression);

}  // namespace columnar
