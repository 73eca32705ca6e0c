#pragma once

// Parts of aggregates that a view does not store, but that follow from one that it does.

#include "pg/postgres.h"

namespace columnar::rewrite {

// A state's value of `wanted`, as an expression whose only aggregate is `stored`, or null:
//
//   count, sum, min or max of x / 1000.0      from the same of x
//   a percentile or a distinct count of x     from any other, or a sketch of x
Expr* DerivePart(const Aggref* wanted, const Aggref* stored);

// What `value` is a widening cast or a constant multiple of, or null.
Expr* Unscaled(const Expr* value);

// `type` is bigint, numeric or float8.
Expr* MakeProduct(Oid type, Expr* one, Expr* other);

}  // namespace columnar::rewrite
