#pragma once

#include <optional>
#include <vector>

#include "table/read/row_scan.h"

namespace columnar {

// What a scan holds between calls, whichever kind it is.
struct ScanState {
  // Sequential scans and ANALYZE.
  std::optional<RowScan> rows;

  // Bitmap and sample scans go by the blocks of TIDs.
  BlockNumber block = InvalidBlockNumber;
  std::vector<OffsetNumber> offsets;
  size_t next_offset = 0;
  std::optional<IdRange> sampled_ids;

  // ANALYZE is in [position, end), counted in pieces.
  struct Slice {
    double position = 0;
    double end = 0;
    size_t row = 0;
    size_t end_row = 0;
    double dead_rows = 0;
  } slice;
  BlockNumber slices = 0;
  double dead_rows_per_slice = 0;
  uint64_t sample_stride = 1;
  uint64_t rows_passed = 0;
};

struct ColumnarScan {
  TableScanDescData base;
  MemoryContext context;
  ScanState* state;
};

inline ScanState& StateOf(TableScanDesc scan) {
  return *reinterpret_cast<ColumnarScan*>(scan)->state;
}

// Starts it if need be.
RowScan& RowScanOf(TableScanDesc scan);

// Stores the row with this TID if the scan's snapshot sees it.
bool FetchForScan(TableScanDesc scan, BlockNumber block, OffsetNumber offset, TupleTableSlot* slot);

}  // namespace columnar
