#pragma once

// How the engine merges the states of continuous views.

#include "executor/engine/aggregate_calls.h"

namespace columnar {

// For columnar.total and columnar.merge_states, and otherwise null. Jumps.
const AggregateRule* StateMergingRuleFor(Oid function);

}  // namespace columnar
