#pragma once

// An UPDATE moves a row between partitions by deleting and inserting it, and row triggers cannot
// tell that from a DELETE and an INSERT.

#include "pg/postgres.h"

namespace columnar::views {

// Call these from a row trigger's WHEN clause. `statement_memory` is its function's fn_mcxt.
void NoteDeletedRow(Oid table);
// The table that the row being inserted comes from, or InvalidOid if it is new.
Oid OriginOfInsertedRow(MemoryContext statement_memory);

void InitRowMoves();

}  // namespace columnar::views
