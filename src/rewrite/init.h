#pragma once

namespace columnar {

// Call it after InitPlanner: a view competes with the best path that the hooks before it found.
void InitRewrite();

}  // namespace columnar
