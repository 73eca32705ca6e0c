#pragma once

namespace columnar {

// The setting columnar.enable_inverted_index.
inline bool enable_inverted_index = true;

void InitIndex();

}  // namespace columnar
