#include "options/init.h"

namespace columnar {

void InitOptions() {}

}  // namespace columnar
