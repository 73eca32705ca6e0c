#pragma once

#include <memory>
#include <optional>

#include "executor/cursor_watch.h"
#include "executor/scan/block_scan.h"
#include "executor/scan/row_output.h"
#include "executor/scan/row_source.h"

namespace columnar {

// What one lane of the engine reads a table with. Its PostgreSQL memory lasts for the query, so it
// is used again in the next pass.
struct ScanLane {
  ScanLane(PlanState* node, Relation table) : batch(table, counters), compiler(node, batch) {}

  ScanCounters counters;
  BlockBatch batch;
  Compiler compiler;
};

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

  // For the engine, which takes blocks in place of rows.
  BlockScan& Blocks();
  std::unique_ptr<ScanLane> TakeLane();
  // TakeLane has made room for it.
  void GiveBack(std::unique_ptr<ScanLane> lane) noexcept { lanes_.push_back(std::move(lane)); }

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

  // Jumps.
  void PrepareForFetches();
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
  std::vector<std::unique_ptr<ScanLane>> lanes_;
  CursorWatch* watch_ = nullptr;
  size_t lanes_made_ = 0;
  bool is_finished_ = false;
  bool has_finished_before_ = false;
  SharedScan* shared_ = nullptr;
  bool is_worker_ = false;
  dsm_segment* segment_ = nullptr;
};

}  // namespace columnar
