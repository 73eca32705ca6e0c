#pragma once

// The steps of VACUUM that are particular to columnar tables. All need the maintenance lock.

#include "base/column.h"
#include "pg/postgres.h"

namespace columnar {

// Every snapshot, now and later, has an xmin from this on. `xmin` is that of one taken earlier.
TransactionId ReclaimHorizon(Relation table, TransactionId xmin);

// Reclaim, after which no xid before `freeze_before` is left.
void ReclaimAndFreeze(Relation table, TransactionId horizon, TransactionId freeze_before);

// No row has a lower id, nor will have.
RowId LowestIdInUse(Relation table, TransactionId horizon);
// Records that the indexes have no dead entry and none below `floor`, unless that is kNoRowId.
void FinishVacuum(Relation table, RowId floor, TransactionId horizon);

// The table and its inverted indexes.
void ShrinkTable(Relation table, bool truncate);

}  // namespace columnar
