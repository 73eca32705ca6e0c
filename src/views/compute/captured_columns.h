#pragma once

// The rows of a bulk load stay columns, which the engine groups. These functions jump and throw.

#include "executor/engine/offered_rows.h"
#include "views/continuous_view.h"

namespace columnar::views {

// Adds the view's columns of a batch of `table`, which is its driver or a partition of it.
void AppendCapturedColumns(const ContinuousView& view, Oid table, const RowBatch& batch,
                           OfferedRows* captured);

// Appends them as rows of the program's row_type.
void StoreAsRows(const ContinuousView& view, const OfferedRows& captured, Tuplestorestate* rows);

// Hands the grouping of a plan over captured rows to the engine, if it can take all of it. Only
// then can the plan be run with a row_offer.
bool GroupInEngine(PlannedStmt* plan);

}  // namespace columnar::views
