#include "table/upkeep/window_census.h"

#include "pg/guard.h"
#include "segment/segment_reader.h"
#include "table/window_packing.h"

namespace columnar {

void CountRowsByWindow(const TableReader& reader, const SegmentEntry& segment,
                       const TimeWindows& windows,
                       const std::function<void(int64_t window, uint32_t rows)>& count) {
  const auto deleted = reader.DeletedIn(segment);
  if (const std::optional<int64_t> window = windows.NumberOf(segment)) {
    return count(*window, segment.rows - (deleted ? deleted->count : 0));
  }
  const std::shared_ptr<SegmentReader> stored = reader.Open(segment);
  Column times;
  for (uint32_t block = 0; block < segment.blocks; ++block) {
    pg::CheckForInterrupts();
    ReadTableColumn(RelationGetDescr(reader.table()), *stored, windows.column() - 1, block, times);
    const uint32_t position = stored->FirstRow(block);
    ForEachWindowStretch(windows, times, [&](int64_t window, uint32_t first, uint32_t end) {
      uint32_t rows = end - first;
      for (uint32_t row = first; deleted && row < end; ++row) {
        rows -= deleted->Contains(position + row) ? 1 : 0;
      }
      if (rows > 0) count(window, rows);
    });
  }
}

}  // namespace columnar
