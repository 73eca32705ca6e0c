#pragma once

// Most transactions that insert anything insert one row, and starting the executor would cost them
// more than the insert. The state of one row is only a list of expressions, prepared once.

#include "views/continuous_view.h"

namespace columnar::views {

// False for a view that needs the executor.
bool HasSingleRowProgram(const ContinuousView& view);

// Appends to `states` the state of the only row of `rows`, unless WHERE leaves it out.
void ComputeSingleRow(const ContinuousView& view, Tuplestorestate* rows, Tuplestorestate* states);

}  // namespace columnar::views
