#include "executor/init.h"

namespace columnar {

void InitExecutor() {}

}  // namespace columnar
