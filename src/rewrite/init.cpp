#include "rewrite/init.h"

namespace columnar {

void InitRewrite() {}

}  // namespace columnar
