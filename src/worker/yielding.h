#pragma once

// Workers make way for users. The launcher watches them, because a worker that is busy inside
// PostgreSQL can only be reached by a signal.

#include <set>

#include "pg/postgres.h"

namespace columnar {

// The pids of workers that some user's process is waiting for.
std::set<int> WorkersBlockingUsers();

// Whether a command is dropping, renaming, moving or copying the database. Those give other
// processes five seconds to leave it.
bool IsDatabaseClaimed(Oid database);

// DROP DATABASE ... WITH (FORCE) gives none, and fails if its user may not signal a worker.
void MakeWayForDropDatabase();

}  // namespace columnar
