#include "functions/init.h"

namespace columnar {

void InitFunctions() {}

}  // namespace columnar
