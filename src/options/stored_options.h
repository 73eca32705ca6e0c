#pragma once

// Our options live as text in pg_class.reloptions, beside PostgreSQL's. PostgreSQL ignores them
// when it reads, and psql and pg_dump print them; it only objects when it validates.

#include <map>
#include <string>

#include "pg/postgres.h"

namespace columnar {

// Values by name, as the user wrote them.
using StoredOptions = std::map<std::string, std::string, std::less<>>;

// Only our options; none for a relation that does not exist.
StoredOptions ReadStoredOptions(Oid relation);

// Replaces our options and keeps the others. The change is visible on return.
void WriteStoredOptions(Oid relation, const StoredOptions& options);

// Moves our options out of the list of a WITH, SET or RESET clause.
StoredOptions TakeOptionsFromClause(List** clause, bool is_reset = false);

bool ClauseHasOurOptions(const List* clause);

}  // namespace columnar
