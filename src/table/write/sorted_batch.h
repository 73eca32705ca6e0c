#pragma once

#include <vector>

#include "table/window_packing.h"
#include "table/write/segment_builder.h"

namespace columnar {

// The rows of a batch in the table's order, in runs that each become a segment.
class SortedBatch {
 public:
  struct Run {
    size_t pack = 0;
    size_t begin = 0;
    size_t end = 0;
  };

  // Makes a run of each pack of windows that has rows.
  SortedBatch(Relation table, const TableOptions& options, const RowBatch& batch,
              const WindowPacking& packing);
  // Packs the batch's own windows.
  SortedBatch(Relation table, const TableOptions& options, const RowBatch& batch,
              SparseWindows sparse, std::optional<int64_t> border = std::nullopt);

  const std::vector<Run>& runs() const { return runs_; }
  SegmentEntry Write(Relation table, const RowBatch& batch, const Run& run,
                     SegmentBuilder::Role role) const;

 private:
  TableOptions options_;
  Buffer<uint32_t> order_;
  std::vector<Run> runs_;
};

}  // namespace columnar
