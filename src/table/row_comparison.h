#pragma once

#include "pg/postgres.h"

namespace columnar {

// Whether two rows of one table have the very same bytes in `columns`, whose members are offset by
// FirstLowInvalidHeapAttributeNumber. Calls PostgreSQL unguarded.
bool HaveSameValues(TupleTableSlot* left, TupleTableSlot* right, const Bitmapset* columns);

}  // namespace columnar
