#pragma once

namespace columnar {

void InitBridge();

}  // namespace columnar
