#pragma once

#include <map>
#include <memory>

#include "executor/compile/compiler.h"
#include "executor/scan/block_batch.h"
#include "index/index_filter.h"

namespace columnar {

// Lets an index answer a qual that must wait for row-level security. The index is asked only about
// the rows that the policy has let through, and the answer is exact. What it takes to get there
// depends on hidden rows, so it is done on readers of its own and shows in no counter.
class ShieldedSearch {
 public:
  ShieldedSearch(PlanState* node, Relation table)
      : table_(table), batch_(table, uncounted_), compiler_(node, batch_) {}

  // Begins a pass, with the current parameters. False unless the indexes serve the qual, and can
  // raise no error that depends on the rows.
  bool Start(Expr* qual);

  // Keeps those of a block's `rows` that pass. False if its segment has no part of the index.
  bool Select(const SegmentEntry& entry, const SegmentReader& segment, uint32_t block,
              Selection& rows);

 private:
  struct SearchedSegment {
    std::unique_ptr<SegmentSearch> search;
    std::shared_ptr<SegmentReader> reader;  // null until a row is in doubt
  };

  Relation table_;
  std::vector<Oid> read_relations_;
  ScanCounters uncounted_;
  BlockBatch batch_;
  Compiler compiler_;
  PredicatePtr predicate_;
  std::unique_ptr<IndexFilter> index_;
  std::map<uint64_t, SearchedSegment> segments_;  // after index_, which its searches need
  RowSet candidates_;
};

}  // namespace columnar
