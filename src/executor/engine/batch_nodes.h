#pragma once

// Lets the custom scans of later folders give the engine batches.

#include "engine/operator.h"
#include "pg/postgres.h"

namespace columnar {

class TreeBuilder;

struct BatchNode {
  const CustomScanMethods* methods;
  // The operator has `columns`, which are Vars of the node's scan tuple, before its quals. Null if
  // that tuple is simply the row of the node's outer plan. Throws rather than jumps.
  OperatorPtr (*build)(TreeBuilder& builder, PlanState* node, List* columns);
};

void RegisterBatchNode(const BatchNode& node);

// Null for any other node.
const BatchNode* BatchNodeOf(const Plan* plan);

inline bool PassesOuterPlanOn(const Plan* plan) {
  const BatchNode* node = BatchNodeOf(plan);
  return node != nullptr && node->build == nullptr;
}

}  // namespace columnar
