#pragma once

#include "vector/expression.h"

namespace columnar {

// For a costly `body` whose one input is `argument`. It remembers results from batch to batch, for
// strings that repeat and for small natural numbers, within about `memory_bytes`. Equal results
// share a dictionary entry, which makes grouping by them cheap. While few values repeat, it stands
// aside.
ExpressionPtr MakeMemo(ExpressionPtr argument, ExpressionPtr body, size_t memory_bytes);

}  // namespace columnar
