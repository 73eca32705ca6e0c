#pragma once

namespace columnar {

inline bool enable_custom_scan = true;
inline bool enable_vectorization = true;
inline bool enable_profile = false;

}  // namespace columnar
