#pragma once

#include "pg/postgres.h"

namespace columnar {

// Whether an index refers to rows by TID, as all but inverted and BRIN ones do. These guard
// themselves.
bool HoldsTids(Oid index);
// Valid yet or not.
bool HasTidIndex(Relation table);

}  // namespace columnar
