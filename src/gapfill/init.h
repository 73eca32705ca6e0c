#pragma once

namespace columnar {

void InitGapfill();

}  // namespace columnar
