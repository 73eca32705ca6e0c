// The right to call functions. Rewriting must neither skip a check nor add one.
#pragma once

#include "pg/postgres.h"

namespace columnar::rewrite {

// The OIDs of the functions and aggregates that an expression, or a list of them, calls.
List* FunctionsIn(const void* expression);

// The first of `functions` that the current user may not call, or InvalidOid.
Oid FindForbidden(const List* functions);

}  // namespace columnar::rewrite
