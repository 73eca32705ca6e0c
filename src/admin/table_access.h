#pragma once

// Who may do what to a table through the functions of the schema columnar.

#include <functional>
#include <vector>

#include "pg/postgres.h"

namespace columnar {

// Sizes, encodings and time ranges tell something about the rows. They are for those who maintain
// the table, may read all of it, or have pg_read_all_stats.
bool MaySeeFigures(Oid relation);

// Both raise an error, before anything is locked, unless the user has the right.
void RequireMaintainer(Oid relation);
void RequireOwner(Oid relation);
void RequireReader(Oid relation);
void RequireFigures(Oid relation);

// Calls `visit` with the table, or with each of its columnar partitions, locked in `mode`. Raises
// an error if it is neither columnar nor partitioned.
void ForEachColumnarMember(Oid relation, LOCKMODE mode, const std::function<void(Relation)>& visit);

// For the catalog views: calls `visit` if this is a columnar table that the session can read and
// whose figures the user may see. The lock is released again, since a query may cover thousands.
void WithVisibleTable(Oid relation, const std::function<void(Relation)>& visit);

}  // namespace columnar
