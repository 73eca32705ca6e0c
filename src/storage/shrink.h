#pragma once

#include "pg/postgres.h"

namespace columnar {

// Frees pages that a crash leaked and moves the last pages of a table or an index into the gaps.
// With `truncate` it then cuts the file, unless somebody else holds a lock on the relation. The
// caller has no reader open. Others may be reading, writing and doing upkeep.
void ShrinkRelation(Relation relation, bool truncate);

}  // namespace columnar
