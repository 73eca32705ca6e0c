#include "table/write/sorted_batch.h"

#include "segment/row_sorter.h"

namespace columnar {
namespace {

WindowPacking PackWindowsOf(const RowBatch& batch, const TimeWindows& windows, SparseWindows sparse,
                            std::optional<int64_t> border) {
  WindowPacking packing(border);
  packing.Add(windows, batch);
  packing.Pack(sparse);
  return packing;
}

}  // namespace

SortedBatch::SortedBatch(Relation table, const TableOptions& options, const RowBatch& batch,
                         SparseWindows sparse, std::optional<int64_t> border)
    : SortedBatch(table, options, batch,
                  PackWindowsOf(batch, TimeWindows(table, options), sparse, border)) {}

SortedBatch::SortedBatch(Relation table, const TableOptions& options, const RowBatch& batch,
                         const WindowPacking& packing)
    : options_(options), order_(SortRows(batch, SpecOf(table, options).sort_keys)) {
  if (packing.packs() <= 1) {
    if (!order_.empty()) runs_.push_back({0, 0, order_.size()});
    return;
  }
  const TimeWindows windows(table, options);
  Buffer<uint32_t> pack_of_row(batch.rows());
  std::vector<size_t> places(packing.packs());
  ForEachWindowStretch(windows, batch.columns[windows.column() - 1],
                       [&](int64_t window, uint32_t first, uint32_t end) {
                         const size_t pack = packing.PackOf(window);
                         std::fill(pack_of_row.data() + first, pack_of_row.data() + end, pack);
                         places[pack] += end - first;
                       });
  for (size_t pack = 0, begin = 0; pack < places.size(); ++pack) {
    const size_t rows = std::exchange(places[pack], begin);
    if (rows > 0) runs_.push_back({pack, begin, begin + rows});
    begin += rows;
  }
  Buffer<uint32_t> grouped(order_.size());
  for (const uint32_t row : order_) grouped[places[pack_of_row[row]]++] = row;
  order_.swap(grouped);
}

SegmentEntry SortedBatch::Write(Relation table, const RowBatch& batch, const Run& run,
                                SegmentBuilder::Role role) const {
  SegmentBuilder builder(table, options_, role);
  builder.Append(batch, {order_.data() + run.begin, run.end - run.begin});
  return builder.Finish();
}

}  // namespace columnar
