#include "workload/init.h"

namespace columnar {

void InitWorkload() {}

}  // namespace columnar
