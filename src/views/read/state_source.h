#pragma once

#include "executor/engine/batch_nodes.h"

namespace columnar::views {

// The state scan as the engine reads it, with a pack as one batch.
OperatorPtr MakeStateSource(TreeBuilder& builder, PlanState* node, List* columns);

}  // namespace columnar::views
