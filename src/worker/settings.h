#pragma once

#include <cstdint>

namespace columnar {

inline constexpr int kMostWorkers = 16;

inline bool compactor_enabled = true;
inline int compactor_naptime_ms = 1000;
inline int compactor_max_workers = 3;

// In microseconds. Every pause of the background work is a multiple of the naptime.
inline int64_t Naps(int64_t count) { return count * compactor_naptime_ms * 1000; }

void DefineCompactorSettings();

}  // namespace columnar
