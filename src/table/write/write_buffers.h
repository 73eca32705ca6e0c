#pragma once

// The loads that this backend has not written yet: at most one for each table, all within one
// budget. Rows get their ids and stamps at once, and are written before anything could miss them.

#include <span>

#include "base/column.h"
#include "pg/postgres.h"
#include "table/write/load_limits.h"

namespace columnar {

struct Insertion {
  CommandId cid = 0;
  bool is_frozen = false;
  uint32_t speculative_token = 0;
  // The caller makes the rows' index entries only after they have been written.
  bool is_indexed_later = false;
};

// Gives the slots their TIDs.
void InsertRows(Relation table, std::span<TupleTableSlot*> rows, const Insertion& insertion);
// The same for `count` rows as columns, one for each attribute, flat or dictionaries. Sets the
// batch's ids, counts and publishes the rows, and returns whether they are written already.
bool InsertColumns(Relation table, RowBatch& rows, uint32_t count, const Insertion& insertion);
// The id that the command's next row will get.
RowId NextRowIdFor(Relation table, CommandId cid);

// In the middle of a load.
void WriteBufferedRows(Relation table);
void FlushTable(Relation table);
// Unless the snapshot could not see the rows anyway.
void FlushForReading(Relation table, Snapshot snapshot);
// Returns whether it had to.
bool FlushRow(Relation table, RowId id);
void FlushCommand(CommandId cid);
void FlushAllTables();

// From now on until the transaction ends, rows are written at once.
void CloseWriteBuffers();
void DiscardSubtransactionWrites(SubTransactionId aborted);
void ResetWriteBuffers();

}  // namespace columnar
