#pragma once

#include <span>

#include "pg/postgres.h"

namespace columnar {

struct IndexCleaning {
  TransactionId horizon = InvalidTransactionId;
  // Whether to look for the entries of dead rows.
  bool deletes = false;
  double live_rows = 0;
  BufferAccessStrategy strategy = nullptr;
};

// VACUUM's work on the indexes, which may sleep for long, and holds up no upkeep meanwhile. Returns
// false if it had to leave entries that could be a running writer's.
bool VacuumIndexes(Relation table, std::span<Relation> indexes, const IndexCleaning& cleaning);

}  // namespace columnar
