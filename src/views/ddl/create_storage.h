#pragma once

#include "views/continuous_view.h"

namespace columnar::views {

// Creates the three hidden relations of `view`, which nobody but its owner can read, and fills in
// their OIDs.
void CreateViewStorage(ContinuousView* view, Query* definition);

// Gathers the planner's statistics.
void AnalyzeStates(const ContinuousView& view);

}  // namespace columnar::views
