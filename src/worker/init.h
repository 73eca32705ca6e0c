#pragma once

namespace columnar {

void InitWorker();

}  // namespace columnar
