#pragma once

#include "executor/engine/aggregate_calls.h"

namespace columnar {

// For one of the extension's own aggregates; null for any other. Jumps.
const AggregateRule* OwnRuleFor(Oid function);

}  // namespace columnar
