#pragma once

#include "pg/nodes.h"

namespace columnar {

// PostgreSQL leaves the parameters of a window's run condition out of those that the nodes above
// depend on. Its sorts start anew at most rescans anyway, but the engine would keep their rows.
void DeclareParametersOfRunConditions(PlannedStmt* statement);

}  // namespace columnar
