#pragma once

// Predicates on the jsonb at some `keys`, for an index of whole documents. These throw rather than
// jump.

#include <span>
#include <string>

#include "index/condition.h"
#include "text/match_query.h"

namespace columnar {

// For the functions behind @>, =, ?, ?| and ?&.
bool IsJsonSearchFunction(Oid function);
Condition JsonCondition(const IndexedColumn& column, std::span<const std::string> keys,
                        Oid function, Datum value, bool negated);

// IS NOT NULL
Condition JsonPathCondition(const IndexedColumn& column, std::span<const std::string> keys);

// `query` is one of json_query.h.
Condition NarrowByDocuments(const IndexedColumn& column, QueryNode query, bool negated);

}  // namespace columnar
