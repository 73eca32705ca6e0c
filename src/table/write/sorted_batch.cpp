#include "table/write/sorted_batch.h"

#include <map>

#include "segment/row_sorter.h"

namespace columnar {
namespace {

// Calls `visit` with each row number in `rows` and the slot of that row's window in `slots`.
template <typename Visit>
void VisitByWindow(const TimeWindows& windows, const RowBatch& batch, const Buffer<uint32_t>& rows,
                   std::map<int64_t, size_t>& slots, Visit&& visit) {
  TimeWindow last;
  size_t* slot = nullptr;
  for (const uint32_t row : rows) {
    const std::optional<int64_t> time = windows.TimeOf(batch, row);
    if (!time || *time < last.begin || *time >= last.end) {
      const int64_t window = windows.NumberOf(time);
      last = time ? windows.Bounds(window) : TimeWindow{};
      slot = &slots[window];
    }
    visit(row, *slot);
  }
}

}  // namespace

SortedBatch::SortedBatch(Relation table, const TableOptions& options, const RowBatch& batch,
                         size_t max_runs)
    : options_(options), order_(SortRows(batch, SpecOf(table, options).sort_keys)) {
  const TimeWindows windows(table, options);
  std::map<int64_t, size_t> slots;
  VisitByWindow(windows, batch, order_, slots, [](uint32_t, size_t& count) { ++count; });
  if (slots.size() > max_runs) {
    runs_.push_back({TimeWindows::kTimeless, 0, order_.size()});
    return;
  }
  size_t end = 0;
  for (auto& [window, slot] : slots) {
    runs_.push_back({window, end, end + slot});
    slot = end;
    end = runs_.back().end;
  }
  if (runs_.size() <= 1) return;
  Buffer<uint32_t> grouped(order_.size());
  VisitByWindow(windows, batch, order_, slots,
                [&](uint32_t row, size_t& next) { grouped[next++] = row; });
  order_.swap(grouped);
}

SegmentEntry SortedBatch::Write(Relation table, const RowBatch& batch, const Run& run,
                                SegmentBuilder::Role role) const {
  SegmentBuilder builder(table, options_, role);
  builder.Append(batch, {order_.data() + run.begin, run.end - run.begin});
  return builder.Finish();
}

}  // namespace columnar
