#pragma once

// The loads that this backend has not written yet: at most one for each table, all within one
// budget. Rows get their ids and stamps at once, and are written before anything could miss them.

#include <span>

#include "base/column.h"
#include "pg/postgres.h"

namespace columnar {

// The setting columnar.write_buffer_size.
inline int write_buffer_kilobytes = 128 * 1024;

struct Insertion {
  CommandId cid = 0;
  bool is_frozen = false;
  uint32_t speculative_token = 0;
};

// Gives the slots their TIDs.
void InsertRows(Relation table, std::span<TupleTableSlot*> rows, const Insertion& insertion);
// The id that the command's next row will get.
RowId NextRowIdFor(Relation table, CommandId cid);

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
