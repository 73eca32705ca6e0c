#pragma once

#include "pg/postgres.h"

namespace columnar {

// Whether an expression or a query calls something that could read the rows that its statement has
// inserted so far. Calls PostgreSQL unguarded.
bool MaySeeOwnRows(Node* node);

}  // namespace columnar
