#pragma once

#include "pg/postgres.h"

namespace columnar {

// A node that presents the columns of its outer plan as the expressions of its scan target list,
// which they equal. It lets an aggregate be computed in another way than the plan above expects.
extern const CustomScanMethods kRestatementMethods;

}  // namespace columnar
