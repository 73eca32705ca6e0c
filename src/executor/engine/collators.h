#pragma once

// Both guard themselves, and order as the ascending one of a pair of operators does.

#include "engine/sort/row_order.h"
#include "pg/postgres.h"

namespace columnar {

// For text under a collation of the C library, on any thread. Null for any other collation.
std::shared_ptr<const Collator> MakeLocaleCollator(Oid collation);

// Calls PostgreSQL, on the host. It lives no longer than the current memory context.
std::shared_ptr<const Collator> MakeOperatorCollator(Oid type, Oid sort_operator, Oid collation);

}  // namespace columnar
