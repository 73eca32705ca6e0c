#include "admin/init.h"

namespace columnar {

void InitAdmin() {}

}  // namespace columnar
