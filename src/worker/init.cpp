#include "worker/init.h"

namespace columnar {

void InitWorker() {}

}  // namespace columnar
