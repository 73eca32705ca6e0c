#pragma once

// Parts of aggregates that a view does not store, but that follow from one that it does.

#include "pg/postgres.h"

namespace columnar::rewrite {

// A state's value of `wanted`, as an expression over `stored`, or null:
//
//   count, sum, min or max of x / 1000.0      from the same of x
//   a percentile or a distinct count of x     from any other, or a sketch of x
//
// It also reads `least`, unless that is null.
Expr* DerivePart(const Aggref* wanted, const Aggref* stored, const Aggref* least);

// Whether `least` is the minimum of the integers in the sum `stored`, and so tells how many
// decimals `wanted` has.
bool TellsDecimals(const Aggref* wanted, const Aggref* stored, const Aggref* least);

// What `value` is a widening cast or a constant multiple of, or null.
Expr* Unscaled(const Expr* value);

// `type` is bigint, numeric or float8.
Expr* MakeProduct(Oid type, Expr* one, Expr* other);

}  // namespace columnar::rewrite
