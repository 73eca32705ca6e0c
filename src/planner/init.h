#pragma once

namespace columnar {

void InitPlanner();

}  // namespace columnar
