#pragma once

#include "pg/postgres.h"

namespace columnar {

class ScanExecution;

extern const CustomScanMethods kScanMethods;

inline bool IsColumnarScan(const Plan* plan) {
  return IsA(plan, CustomScan) &&
         reinterpret_cast<const CustomScan*>(plan)->methods == &kScanMethods;
}

// Null unless the node is a columnar scan.
ScanExecution* ExecutionOf(PlanState* node);

}  // namespace columnar
