#pragma once

#include "base/column.h"
#include "pg/postgres.h"

namespace columnar {

// Does the work of some row triggers for whole batches. A statement is loaded in batches only if
// the observer replaces every INSERT trigger of the table. Those triggers then do not fire, so each
// row goes to either the observer or the triggers, never both. Its methods may throw.
class BatchObserver {
 public:
  virtual ~BatchObserver() = default;

  virtual bool Replaces(Relation table, const Trigger& trigger) = 0;
  // On the backend, with 1 to kBlockRows rows that the command `cid` inserts and that have passed
  // the constraints. There is a column for each attribute, flat or a dictionary. Only called for a
  // table that has a trigger which it replaces.
  virtual void Observe(Relation table, const RowBatch& rows, CommandId cid) = 0;
};

inline BatchObserver* batch_observer = nullptr;

}  // namespace columnar
