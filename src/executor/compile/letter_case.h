#pragma once

#include "pg/postgres.h"

namespace columnar {

// lower(text) under a collation, if it has a kernel; otherwise null. Guards itself.
Expr* LowerCaseOf(Expr* text, Oid collation);

}  // namespace columnar
