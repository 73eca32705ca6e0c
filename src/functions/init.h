#pragma once

namespace columnar {

void InitFunctions();

}  // namespace columnar
