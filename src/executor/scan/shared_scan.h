#pragma once

#include <atomic>
#include <cstdint>

#include "executor/scan/counters.h"

namespace columnar {

// What the processes of a parallel scan share. Each walks the table in the same order, and reads
// the blocks that it is the first to claim.
class SharedScan {
 public:
  static size_t BytesFor(uint64_t blocks) { return sizeof(SharedScan) + blocks; }

  // In memory of BytesFor(blocks).
  explicit SharedScan(uint64_t blocks);

  // Before a rescan, while no worker runs.
  void ReleaseClaims();

  // True for the first process that asks.
  bool ClaimStart() { return !started_.test_and_set(); }
  bool ClaimBlock(uint64_t block);

  // Where the unclaimed part of the tail begins.
  std::atomic<uint64_t>& tail_cursor() { return tail_cursor_; }

  void AddWorkerCounters(const ScanCounters& counters);
  // Only after the workers have finished.
  const ScanCounters& worker_counters() const { return worker_counters_; }

 private:
  std::atomic_flag* claims() { return reinterpret_cast<std::atomic_flag*>(this + 1); }

  uint64_t blocks_;
  std::atomic_flag started_;
  std::atomic<uint64_t> tail_cursor_;
  slock_t counters_lock_{};
  ScanCounters worker_counters_;
};

}  // namespace columnar
