#pragma once

#include <array>
#include <atomic>

#include "pg/postgres.h"
#include "worker/settings.h"

namespace columnar {

// Between the launcher and one worker.
struct WorkerSlot {
  // The launcher's, set before the worker starts.
  std::atomic<Oid> database;

  // The worker's, while it runs.
  std::atomic<int> pid;
  std::atomic<bool> has_long_job;
  // Refreshing a materialized view locks out its readers by nature.
  std::atomic<bool> may_block_readers;

  // What the worker leaves behind: when the database next needs a round, and what it cost to find
  // out, in microseconds.
  std::atomic<TimestampTz> next_due;
  std::atomic<int64_t> survey_time;
};

using WorkerSlots = std::array<WorkerSlot, kMostWorkers>;

inline WorkerSlots* worker_slots = nullptr;
// Null except in a worker.
inline WorkerSlot* my_worker_slot = nullptr;

}  // namespace columnar
