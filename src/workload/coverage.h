#pragma once

// Which statements policies and groups act on.

#include "workload/definitions.h"

namespace columnar::workload {

enum class Coverage {
  kCovered,
  kNone,        // DDL, maintenance, SET and transaction control.
  kManagement,  // What an administrator needs to find a careless policy and to undo it.
};

// `statement` is a Query or a PlannedStmt.
Coverage CoverageOf(const Node* statement, const Definitions& definitions);

// Whether a utility statement does work of its own, and not only through plans that it runs.
bool WorksWithoutPlan(const Node* utility);

}  // namespace columnar::workload
