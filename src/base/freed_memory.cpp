#include "base/freed_memory.h"

#include <cstdlib>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace columnar {

void KeepFreedMemoryFor([[maybe_unused]] size_t budget_bytes) {
#ifdef __GLIBC__
  // glibc moves its thresholds to these by itself, once a process has freed a block of 32 MB.
  constexpr int kKeptBytes = 64 << 20;
  static bool is_kept = false;
  if (budget_bytes < kKeptBytes || std::exchange(is_kept, true)) return;
  mallopt(M_MMAP_THRESHOLD, kKeptBytes / 2);
  mallopt(M_TRIM_THRESHOLD, kKeptBytes);
#endif
}

}  // namespace columnar
