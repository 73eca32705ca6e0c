#pragma once

namespace columnar {

void InitViews();

}  // namespace columnar
