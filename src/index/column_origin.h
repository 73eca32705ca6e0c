#pragma once

#include <optional>

#include "pg/postgres.h"
#include "text/analysis.h"

namespace columnar {

// The table columns that an expression of a query stands for: several if it goes through a UNION.
struct ColumnOrigin {
  // That of their inverted indexes, if they have any and all agree.
  std::optional<Analysis> analysis;
  // Whether a predicate on them might be sent to another server.
  bool may_be_remote = false;
};

// Looks through joins, subqueries, views and CTEs. `queries` holds the expression's own query and
// then those around it. Throws rather than jumps.
ColumnOrigin TraceColumn(Expr* expression, List* queries);

}  // namespace columnar
