#pragma once

#include "pg/postgres.h"

namespace columnar {

// Jumps.
void ExplainEngineNode(CustomScanState* node, List* ancestors, ExplainState* explain);

}  // namespace columnar
