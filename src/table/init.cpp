#include "table/init.h"

namespace columnar {

void InitTable() {}

}  // namespace columnar
