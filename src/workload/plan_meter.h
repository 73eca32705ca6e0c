#pragma once

// Makes PostgreSQL's own scans report to the meter. Scans of columnar tables do so by themselves.

#include "pg/postgres.h"

namespace columnar::workload {

// With `every_node`, the other nodes are watched too: their rows count towards the end of a batch,
// when memory is measured, and a set_config of an imposed resource limit is undone between them.
// A plan may be given again.
void MeterPlan(PlanState* plan, bool every_node);

// COPY of a heap table to a client or file runs no plan. Returns the same COPY as one of a query,
// and any other statement as it is.
PlannedStmt* WithMeterableCopy(PlannedStmt* statement);

}  // namespace columnar::workload
