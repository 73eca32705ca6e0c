#pragma once

#include "executor/engine/batch_nodes.h"

namespace columnar::rewrite {

// The node of states_node.h as the engine reads it: the view's states in batches, and then the rest
// in rows.
OperatorPtr MakeStatesSource(TreeBuilder& builder, PlanState* node, List* columns);

}  // namespace columnar::rewrite
