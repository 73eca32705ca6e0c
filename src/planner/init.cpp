#include "planner/init.h"

namespace columnar {

void InitPlanner() {}

}  // namespace columnar
