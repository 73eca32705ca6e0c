#pragma once

// `x NOT IN (SELECT ...)`, and `x IN (SELECT ...)` under an OR, cannot become joins, so PostgreSQL
// asks a hash table about each row. In a scan's conditions they become `x = ANY (list)`, which has
// a kernel. Everything here may jump.

#include "pg/nodes.h"

namespace columnar {

// Whether it is a SubPlan of that kind.
bool IsListableSubquery(const Node* node);

// Before the plan's nodes are converted. Returns the InitPlans that make the lists, for the
// topmost.
List* ListSubqueriesOfScans(PlannedStmt* statement);

}  // namespace columnar
