#pragma once

// Counts what this process scans and allocates for a statement, and adds it to the session's
// Activity a batch at a time.

#include <cstdint>

#include "workload/activity.h"
#include "workload/policy.h"

namespace columnar::workload {

class Meter {
 public:
  void Start(Activity& activity);
  // Takes this process's memory out of the total, as a parallel worker does when it is done.
  void ReleaseMemory();
  // Counts memory that was there before Start.
  void AdoptMemory(int64_t bytes) { memory_baseline_ -= bytes; }

  void Count(int64_t rows, int64_t bytes) {
    rows_ += rows;
    bytes_ += bytes;
  }

  // Call it for each row of any plan node. True when a batch is complete.
  bool Tick() {
    if (--rows_to_batch_end_ > 0) return false;
    if (batch_rows_ < kLargestBatch) batch_rows_ *= 2;
    rows_to_batch_end_ = batch_rows_;
    return true;
  }

  void Publish();

 private:
  // Batches start small, so that a few huge rows are noticed too.
  static constexpr int kFirstBatch = 8;
  static constexpr int kLargestBatch = 1024;

  void PublishMemory(int64_t bytes);

  Activity* activity_ = nullptr;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  int batch_rows_ = kFirstBatch;
  int rows_to_batch_end_ = kFirstBatch;
  int64_t memory_baseline_ = 0;
  int64_t memory_published_ = 0;
};

inline Meter statement_meter;

}  // namespace columnar::workload
