#pragma once

#include <memory>
#include <vector>

#include "segment/merger.h"
#include "table/table_reader.h"
#include "table/write/segment_builder.h"

namespace columnar {

// An input of a merge: a segment of one window, in the table's order.
struct SortedRun {
  SegmentEntry segment;
  bool is_scratch = false;
};

// Reads a segment's rows that are not deleted, with the table's present columns.
class SegmentRows {
 public:
  SegmentRows(const TableReader& table, const SortedRun& run);

  SegmentReader& segment() const { return *segment_; }

  // Moves to the next block and gives `out` its ids and empty columns, or returns false.
  bool NextBlock(RowBatch& out);
  uint32_t block() const { return next_block_ - 1; }
  // Whether the stored block holds just what would be written now.
  bool IsBlockClean() const;
  void ReadColumn(uint32_t column, RowBatch& out);

 private:
  const TableReader& table_;
  std::shared_ptr<SegmentReader> segment_;
  std::shared_ptr<const DeletedRows> deleted_;
  uint32_t next_block_ = 0;
  bool has_deleted_rows_ = false;
  std::vector<uint32_t> live_rows_;
};

// Merges runs into segments that end with the block that takes them to `goal_bytes`. Calls `report`
// with the rows of each block that it writes.
std::vector<SegmentEntry> MergeRuns(const TableReader& table, const TableOptions& options,
                                    std::span<const SortedRun> runs, SegmentBuilder::Role role,
                                    uint64_t goal_bytes,
                                    const std::function<void(uint32_t rows)>& report);

}  // namespace columnar
