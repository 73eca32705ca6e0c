#pragma once

#include "engine/operator.h"
#include "pg/postgres.h"

namespace columnar {

// The rows of any node that PostgreSQL runs. `columns` are Vars that number its target list.
OperatorPtr MakePlanSource(const EngineContext& context, PlanState* node, List* columns);

}  // namespace columnar
