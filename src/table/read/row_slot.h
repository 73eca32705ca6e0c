#pragma once

// The slots of columnar tables: virtual ones that have system columns, and that decode a segment's
// values only when they are asked for. Values are read by the slot's own descriptor, because ALTER
// TABLE has already changed the table's when it reads the old rows.

#include <memory>

#include "table/read/block_values.h"
#include "table/read/row_version.h"

namespace columnar {

const TupleTableSlotOps* RowSlotOperations();

// A row's values, in a segment's block or else as a record of the tail.
struct RowValues {
  const std::shared_ptr<BlockValues>& block;
  uint32_t row = 0;
  std::string_view record;
};

// Takes any kind of slot. Guards itself.
void StoreRow(Relation table, const RowVersion& version, const RowValues& values,
              TupleTableSlot* slot);

// Gives a slot the system columns of the row that it holds.
void LabelSlot(Relation table, const RowVersion& version, TupleTableSlot* slot);
// For a row that this transaction has locked, and for the new version of one. As on a heap its xmax
// is then not 0, by which RETURNING tells an upsert's updates from its inserts.
void LabelSlotAsLocked(TupleTableSlot* slot);

}  // namespace columnar
