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

std::map<int64_t, double> SharesOfWindows(const TableReader& reader, const SegmentEntry& segment,
                                          const TimeWindows& windows) {
  if (const std::optional<int64_t> window = windows.NumberOf(segment)) return {{*window, 1}};
  TupleDesc descriptor = RelationGetDescr(reader.table());
  const auto deleted = reader.DeletedIn(segment);
  const std::shared_ptr<SegmentReader> stored = reader.Open(segment);
  std::map<int64_t, double> shares;
  double total = 0;
  Column values;
  std::vector<double> lengths;
  for (uint32_t block = 0; block < segment.blocks; ++block) {
    lengths.clear();
    for (int column = 0; column < descriptor->natts; ++column) {
      pg::CheckForInterrupts();
      if (TupleDescAttr(descriptor, column)->attisdropped) continue;
      ReadTableColumn(descriptor, *stored, column, block, values);
      lengths.resize(values.rows);
      for (uint32_t row = 0; row < values.rows; ++row) lengths[row] += values.ValueBytes(row);
    }
    ReadTableColumn(descriptor, *stored, windows.column() - 1, block, values);
    const uint32_t position = stored->FirstRow(block);
    ForEachWindowStretch(windows, values, [&](int64_t window, uint32_t first, uint32_t end) {
      for (uint32_t row = first; row < end; ++row) {
        if (deleted && deleted->Contains(position + row)) continue;
        shares[window] += lengths[row];
        total += lengths[row];
      }
    });
  }
  for (auto& [window, share] : shares) share /= total;
  return shares;
}

}  // namespace columnar
