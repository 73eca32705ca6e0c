#pragma once

#include <memory>
#include <optional>

#include "executor/block_scan.h"
#include "executor/row_output.h"
#include "executor/row_source.h"

namespace columnar {

// The life of one columnar scan node in one process. It throws, and Next may also jump.
class ScanExecution {
 public:
  ScanExecution(CustomScanState* node, int flags);
  ScanExecution(const ScanExecution&) = delete;
  ScanExecution& operator=(const ScanExecution&) = delete;
  ~ScanExecution();

  // Null at the end.
  TupleTableSlot* Next();
  // Ends the pass, if there is one; Next then starts another.
  void Stop();
  void End();

  size_t SharedBytes() { return SharedScan::BytesFor(Blocks().blocks()); }
  // `segment` is null if PostgreSQL could get no shared memory, and so starts no worker.
  void ShareAsLeader(void* memory, dsm_segment* segment);
  void ShareAsWorker(void* memory);
  // Before the workers start again.
  void ResetShared() {
    if (shared_ != nullptr) shared_->ReleaseClaims();
  }

  Relation table() const { return table_; }
  const ScanPlan& plan() const { return plan_; }
  // With those of the workers that have finished.
  ScanCounters Counters() const;

 private:
  static void CollectWorkerCounters(dsm_segment* segment, Datum execution);

  BlockScan& Blocks();
  void Start();
  void Finish();

  CustomScanState* node_;
  Relation table_;
  ScanPlan plan_;
  bool may_go_back_;
  ScanCounters counters_;
  ScanCounters worker_counters_;
  std::optional<RowOutput> output_;
  std::optional<BlockScan> blocks_;
  std::unique_ptr<RowSource> source_;
  bool is_finished_ = false;
  bool has_finished_before_ = false;
  SharedScan* shared_ = nullptr;
  bool is_worker_ = false;
  dsm_segment* segment_ = nullptr;
};

}  // namespace columnar
