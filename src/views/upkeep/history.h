#pragma once

#include "views/continuous_view.h"

namespace columnar::views {

// All of it, for a view that no longer keeps any. Needs the upkeep lock.
void DeleteHistory(const ContinuousView& view);

}  // namespace columnar::views
