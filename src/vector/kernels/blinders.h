#pragma once

// For row-level security. What is wrapped in these sees the values of the rows that it is asked
// about and nothing else: no statistics, no bloom filter, no other row's dictionary entry. So no
// error, skipped block or byte read can tell of the other rows. It must read no single jsonb keys.

#include "vector/expression.h"

namespace columnar {

ExpressionPtr WithBlinders(ExpressionPtr expression);
PredicatePtr WithBlinders(PredicatePtr predicate);

}  // namespace columnar
