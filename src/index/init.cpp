#include "index/init.h"

namespace columnar {

void InitIndex() {}

}  // namespace columnar
