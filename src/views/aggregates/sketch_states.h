#pragma once

#include "pg/postgres.h"

namespace columnar {

// The part `wanted`, a partial state, as an expression over the part `stored`, if both hold the
// same sketch of the same values. Otherwise null. It does not look at their filters.
Expr* ConvertSketch(const Aggref* wanted, const Aggref* stored);

// The type of the values that `part` counts in a distinct sketch. InvalidOid for any other part.
Oid TypeInDistinctSketch(const Aggref* part);

}  // namespace columnar
