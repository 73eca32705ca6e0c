#pragma once

namespace columnar {

void InitCopy();

}  // namespace columnar
