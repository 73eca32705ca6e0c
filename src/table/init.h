#pragma once

namespace columnar {

void InitTable();

}  // namespace columnar
