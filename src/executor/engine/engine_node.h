#pragma once

#include "engine/operator.h"
#include "executor/engine/engine_plan.h"

namespace columnar {

class EngineRun;

// Each operator is a node of the plan, so that EXPLAIN shows it. PostgreSQL runs only the topmost,
// which builds operators for all.
extern const CustomScanMethods kEngineMethods;

struct EngineState {
  CustomScanState base;
  EnginePlan plan;
  OperatorUsage usage;
  int flags;
  EngineRun* run;  // once PostgreSQL has asked for a row
};

inline bool IsEngineNode(const Plan* plan) {
  return IsA(plan, CustomScan) &&
         reinterpret_cast<const CustomScan*>(plan)->methods == &kEngineMethods;
}

// Null for any other node.
inline EngineState* EngineStateOf(PlanState* node) {
  return IsEngineNode(node->plan) ? reinterpret_cast<EngineState*>(node) : nullptr;
}

// Whether the engine can do the node's own work, and so take batches and not rows from it. Jumps.
bool GivesBatches(const Plan* plan);

}  // namespace columnar
