#pragma once

namespace columnar {

void InitAdmin();

}  // namespace columnar
