#pragma once

// Locking, deleting and updating a row all claim it in its mark, by the rules of heap tables.

#include <optional>
#include <vector>

#include "storage/row_marks.h"
#include "table/read/row_locator.h"

namespace columnar {

struct RowClaim {
  LockTupleMode mode = LockTupleExclusive;
  CommandId cid = 0;
  LockWaitPolicy wait = LockWaitBlock;
  XLTW_Oper operation = XLTW_Lock;
  // Set for DELETE and UPDATE; its stamp and mode are filled in.
  std::optional<RowDeletion> deletion = std::nullopt;
  Snapshot crosscheck = nullptr;
  // Whether a key-share lock extends to the row's newer versions.
  bool follows_updates = false;
};

struct ClaimResult {
  TM_Result result = TM_Ok;
  // Somebody else's, or an earlier one of this transaction. It explains a failure.
  RowDeletion deletion;
  // Whether this transaction had a lock on the row already.
  bool holds_lock = false;
};

// A row as DML sees it. Throws if it is not there.
struct TargetRow {
  RowLocator locator;
  StoredRow stored;

  static TargetRow Of(Relation table, const RowLocator& locator);
};

ClaimResult ClaimRow(Relation table, TargetRow& row, const RowClaim& claim);

}  // namespace columnar
