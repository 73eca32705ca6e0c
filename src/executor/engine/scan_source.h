#pragma once

#include "executor/engine/tree_builder.h"

namespace columnar {

// The rows of a columnar scan in stored order, all of whose quals run on batches. The host chooses
// blocks and copies their bytes; the lanes decode and filter them, and compute `columns` over the
// table's.
OperatorPtr MakeScanSource(TreeBuilder& builder, PlanState* node, List* columns);

}  // namespace columnar
