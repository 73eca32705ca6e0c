#pragma once

#include <vector>

#include "table/write/segment_builder.h"

namespace columnar {

// The rows of a batch in the table's order, in runs that each become a segment.
class SortedBatch {
 public:
  struct Run {
    int64_t window = TimeWindows::kTimeless;  // meaningless if the batch was not cut
    size_t begin = 0;
    size_t end = 0;
  };

  // Makes a run of each time window, or a single one if there are more than `max_runs` windows.
  SortedBatch(Relation table, const TableOptions& options, const RowBatch& batch, size_t max_runs);

  const std::vector<Run>& runs() const { return runs_; }
  SegmentEntry Write(Relation table, const RowBatch& batch, const Run& run,
                     SegmentBuilder::Role role) const;

 private:
  TableOptions options_;
  Buffer<uint32_t> order_;
  std::vector<Run> runs_;
};

}  // namespace columnar
