#include "views/init.h"

namespace columnar {

void InitViews() {}

}  // namespace columnar
