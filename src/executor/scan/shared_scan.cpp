#include "executor/scan/shared_scan.h"

#include <memory>

#include "base/error.h"

namespace columnar {

static_assert(sizeof(std::atomic_flag) == 1 && std::atomic<uint64_t>::is_always_lock_free);

SharedScan::SharedScan(uint64_t blocks) : blocks_(blocks) {
  SpinLockInit(&counters_lock_);
  ReleaseClaims();
}

void SharedScan::ReleaseClaims() {
  started_.clear();
  tail_cursor_ = 0;
  std::uninitialized_value_construct_n(claims(), blocks_);
}

bool SharedScan::ClaimBlock(uint64_t block) {
  if (block >= blocks_) {
    throw Error(sqlstate::kInternalError, "processes of a parallel scan see different segments");
  }
  return !claims()[block].test_and_set(std::memory_order_relaxed);
}

void SharedScan::AddWorkerCounters(const ScanCounters& counters) {
  SpinLockAcquire(&counters_lock_);
  worker_counters_.Add(counters);
  SpinLockRelease(&counters_lock_);
}

}  // namespace columnar
