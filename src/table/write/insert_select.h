#pragma once

// Runs an INSERT of many rows through a BatchInsert, in place of ModifyTable's loop.

#include "table/write/batch_insert.h"

namespace columnar {

// Set by an executor whose nodes make batches. If `source` is one that can, this runs it to its
// end, gives `insert` all its rows through Add, and returns true. It may throw.
inline bool (*insert_batches_from)(PlanState* source, BatchInsert& insert) = nullptr;

void InitInsertSelect();

}  // namespace columnar
