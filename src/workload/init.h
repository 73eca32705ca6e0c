#pragma once

namespace columnar {

void InitWorkload();

}  // namespace columnar
