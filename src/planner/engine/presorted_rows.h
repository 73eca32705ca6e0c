#pragma once

#include "pg/nodes.h"

namespace columnar {

// From PostgreSQL 16 on, the input of count(DISTINCT (a, b)) may be sorted by that row, which the
// aggregate then takes from its input. The engine needs the fields, so this has the aggregate make
// the row again. It may jump.
void RemakePresortedRows(Plan* aggregation);

}  // namespace columnar
