#pragma once

// What each session's statement has used, in shared memory: its parallel workers add to it, and
// columnar.active_queries shows it.

#include <atomic>
#include <cstdint>

#include "pg/postgres.h"

namespace columnar::workload {

struct alignas(PG_CACHE_LINE_SIZE) Activity {
  std::atomic<int> pid;
  std::atomic<bool> queued;
  std::atomic<bool> metered;  // Whether the fields below are being kept.
  std::atomic<bool> meters_memory;
  std::atomic<TimestampTz> start;
  std::atomic<int64_t> rows;
  std::atomic<int64_t> bytes;
  std::atomic<int64_t> memory;
  std::atomic<int64_t> peak_memory;
  std::atomic<int64_t> cancelled_by;  // A policy's id, or 0.

  std::atomic<bool> sent_by_policy;  // To its group.
  slock_t group_lock;
  NameData group;

  NameData Group();
  void SetGroup(const char* name);
};

Size ActivityMemorySize();
void InitActivityMemory();

// This session's; in a parallel worker, its leader's.
Activity& SessionActivity();

}  // namespace columnar::workload
