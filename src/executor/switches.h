#pragma once

#include <cstdint>

namespace columnar {

inline bool enable_custom_scan = true;
inline bool enable_vectorization = true;
enum class EngineUse : uint8_t { kOff, kOn, kAlways };
inline int engine_use = static_cast<int>(EngineUse::kOn);
inline bool EngineUseIs(EngineUse use) { return engine_use == static_cast<int>(use); }
inline bool IsEngineOn() {
  return enable_custom_scan && enable_vectorization && !EngineUseIs(EngineUse::kOff);
}

inline bool enable_profile = false;

}  // namespace columnar
