#pragma once

namespace columnar {

void InitIndex();

}  // namespace columnar
