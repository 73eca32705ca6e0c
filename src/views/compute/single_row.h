#pragma once

// Most transactions that insert anything insert one row, and starting the executor would cost them
// more than the insert. The state of one row is only a list of expressions, prepared once.

#include "views/continuous_view.h"

namespace columnar::views {

// False for a view that needs the executor.
bool HasSingleRowProgram(const ContinuousView& view);

// The state of a row of the program's row_type, or null if WHERE leaves it out. It lasts as long
// as the row, and until the next call.
TupleTableSlot* ComputeSingleRow(const ContinuousView& view, MinimalTuple row);

}  // namespace columnar::views
