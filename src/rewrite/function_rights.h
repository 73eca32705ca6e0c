// The right to call functions. Rewriting must neither skip a check nor add one.
#pragma once

#include "pg/postgres.h"

namespace columnar::rewrite {

// The first of `functions` that the current user may not call, or InvalidOid.
Oid FindForbidden(const List* functions);

}  // namespace columnar::rewrite
