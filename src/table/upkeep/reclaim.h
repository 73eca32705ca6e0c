#pragma once

// The steps of VACUUM that are particular to columnar tables.

#include "storage/metapage.h"

namespace columnar {

// Every snapshot, now and later, has an xmin from this on. `xmin` is that of one taken earlier.
TransactionId ReclaimHorizon(Relation table, TransactionId xmin);

// Reclaim, which also freezes what it can before `freeze_before`. No xid before the result is left.
// Needs the lock for reclaiming.
TransactionId ReclaimAndFreeze(Relation table, TransactionId horizon, TransactionId freeze_before);

// No insert below this id is in flight.
RowId FencedIds(const Metapage& meta, TransactionId horizon);
// No row has a lower id, nor will have. Needs the lock for reclaiming.
RowId LowestIdInUse(Relation table, TransactionId horizon);
// Records that the indexes have no entry below `floor`, and have been rid of so many dead rows.
void FinishVacuum(Relation table, RowId floor, uint64_t cleaned_rows, TransactionId horizon);

// The table and its inverted indexes.
void ShrinkTable(Relation table, bool truncate);

}  // namespace columnar
