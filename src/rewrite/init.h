#pragma once

namespace columnar {

void InitRewrite();

}  // namespace columnar
