#pragma once

// The side of a predicate that is the same for every row. These call PostgreSQL unguarded.

#include <optional>

#include "pg/postgres.h"

namespace columnar {

bool IsSameForEveryRow(Expr* expression);

// Evaluates such an expression in the current memory context. Without a `parent`, as in planning,
// only a constant has a value.
std::optional<NullableDatum> EvaluateSearchValue(Expr* expression, PlanState* parent);

}  // namespace columnar
