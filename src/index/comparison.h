#pragma once

// Comparisons on an index of whole values. These throw rather than jump.

#include <memory>
#include <span>

#include "index/indexed_column.h"
#include "text/search/run_search.h"

namespace columnar {

// column OPERATOR value
struct Comparison {
  Oid operator_oid = InvalidOid;
  Oid collation = InvalidOid;
  Oid left_type = InvalidOid;
  Oid right_type = InvalidOid;
  // In the left type's btree operator family, or InvalidStrategy if it is not a member.
  StrategyNumber strategy = InvalidStrategy;

  static Comparison Of(Oid operator_oid, Oid collation, Expr* left, Oid right_type);
};

// Finds the rows that pass for any of `values`, none of which is NULL. Null if a scan would be
// quicker. Functions may keep state in `context`, which must outlive the result.
std::unique_ptr<RunSearch> MakeComparisonSearch(const IndexedColumn& column,
                                                const Comparison& comparison,
                                                std::span<const Datum> values,
                                                MemoryContext context);

}  // namespace columnar
