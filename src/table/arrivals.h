#pragma once

// Following the rows that arrive in a table. Ids are given in order, but commit in any, so a
// follower remembers how far it has got, and the ids before that for which it has seen no row.

#include <functional>
#include <vector>

#include "pg/wal_history.h"
#include "storage/row_id.h"

namespace columnar {

struct ArrivalPosition {
  struct Gap {
    IdRange ids;
    // A full xid. Only the transactions before it can fill the gap.
    uint64_t closes_at = 0;
  };

  // In full xids: a snapshot sees the transactions before `end` that are not `running`.
  struct Horizon {
    uint64_t end = 0;
    std::vector<uint64_t> running;  // ascending
    uint64_t own = 0;               // the snapshot's own transaction, if that has written
  };

  uint64_t id_space = 0;
  RowId end = 0;
  pg::WalPoint given_by;  // a server that lacks this gives the ids below `end` to other rows
  std::vector<Gap> gaps;  // ascending, and below `end`
  Horizon seen;           // of the last snapshot under which it passed a row
};

// Keeps those of some ascending ids that the follower may know of. An empty one keeps all.
using ArrivalFilter = std::function<void(std::vector<RowId>& ids)>;

// Behind every row that `snapshot` sees, and before every row that is still to be committed.
ArrivalPosition PresentPosition(Relation table, Snapshot snapshot);

// Passes the rows that `snapshot` sees, up to `max_rows` that `filter` keeps, and returns how many
// of those.
uint64_t AdvancePosition(Relation table, Snapshot snapshot, const ArrivalFilter& filter,
                         uint64_t max_rows, ArrivalPosition& position);

// The rows that `until` has passed and `since` has not, in the order of their ids.
void VisitArrivals(Relation table, Snapshot snapshot, const ArrivalFilter& filter,
                   const ArrivalPosition& since, const ArrivalPosition& until,
                   const std::function<void(RowId)>& visit);

}  // namespace columnar
