#pragma once

#include "pg/postgres.h"

namespace columnar {

// Takes out of the tail the rows that group commit has dealt with, where an old snapshot has kept
// that from happening in the usual way. Needs the lock for reclaiming.
void EvictCopiedRows(Relation table);

}  // namespace columnar
