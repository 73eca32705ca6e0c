#pragma once

#include "pg/postgres.h"

namespace columnar {

// PostgreSQL tests the cheapest condition first, so `n > 0` guards `x / n > 1` wherever it stands.
List* InEvaluationOrder(PlannerInfo* root, const List* conditions);

}  // namespace columnar
