#pragma once

// Writes change records, for the actions that some publication of the table has. This happens when
// a row is changed and not when it is written, which may be in another subtransaction. Whatever
// only moves rows or expires them is not logged.

#include <span>

#include "base/column.h"
#include "pg/postgres.h"
#include "table/read/row_locator.h"

namespace columnar {

void PublishInserts(Relation table, std::span<TupleTableSlot*> rows);
void PublishInserts(Relation table, const RowBatch& rows);
void PublishUpdate(Relation table, const StoredRow& old_row, TupleTableSlot* new_row);
void PublishDelete(Relation table, const StoredRow& old_row);

}  // namespace columnar
