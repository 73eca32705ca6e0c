#pragma once

namespace columnar {

void InitOptions();

}  // namespace columnar
