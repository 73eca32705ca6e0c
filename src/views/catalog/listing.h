#pragma once

#include "views/continuous_view.h"

namespace columnar::views {

// The user's query, without a semicolon.
char* DefinitionText(const ContinuousView& view);

// The WITH list that would create the view again.
char* OptionsText(const ContinuousView& view);

}  // namespace columnar::views
