// Highway's loads and stores for a vector that may reach into a Buffer's slack. Like any header
// with per-target code, this is included after hwy/foreach_target.h, once for each target.

#if defined(COLUMNAR_SIMD_SLACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COLUMNAR_SIMD_SLACK_INL_H
#undef COLUMNAR_SIMD_SLACK_INL_H
#else
#define COLUMNAR_SIMD_SLACK_INL_H
#endif

#include <hwy/highway.h>

#include "base/poison.h"

HWY_BEFORE_NAMESPACE();
namespace columnar::HWY_NAMESPACE {

template <typename D, typename T>
COLUMNAR_USES_SLACK inline auto LoadPastEnd(D d, const T* from) {
  return hwy::HWY_NAMESPACE::LoadU(d, from);
}

template <typename V, typename D, typename T>
COLUMNAR_USES_SLACK inline void StorePastEnd(V vector, D d, T* to) {
  hwy::HWY_NAMESPACE::StoreU(vector, d, to);
}

}  // namespace columnar::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
