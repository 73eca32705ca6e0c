#pragma once

#include "views/continuous_view.h"
#include "views/utility_call.h"

namespace columnar::views {

// These run the statement, whether it asks for a continuous view or not.
void CreateView(const UtilityCall& call);
void CreateContinuousOrMaterializedView(const UtilityCall& call);

// Raises an error if the view has a retention and no time to apply it to.
void CheckRetention(const ContinuousView& view, const ViewOptions& options);

// Raises an error if `relation` is a continuous view or a part of one.
void CheckNotReplaced(Oid relation);

}  // namespace columnar::views
