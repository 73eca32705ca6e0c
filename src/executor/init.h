#pragma once

namespace columnar {

void InitExecutor();

}  // namespace columnar
