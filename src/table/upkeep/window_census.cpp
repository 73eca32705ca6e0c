#include "table/upkeep/window_census.h"

#include <lz4.h>

#include <bit>
#include <numeric>

#include "pg/guard.h"
#include "segment/segment_reader.h"
#include "table/window_packing.h"

namespace columnar {
namespace {

// Adds to the weight of each row of a block, which starts at 1.
using RowWeigher = std::function<void(SegmentReader&, uint32_t block, std::span<double> weights)>;

// Gives the weight of each stretch of rows in one window, less the deleted ones.
void WeighWindows(const TableReader& reader, const SegmentEntry& segment,
                  const TimeWindows& windows, const RowWeigher& weigh,
                  const std::function<void(int64_t window, double weight)>& add) {
  const auto deleted = reader.DeletedIn(segment);
  if (const std::optional<int64_t> window = windows.NumberOf(segment)) {
    return add(*window, segment.rows - (deleted ? deleted->count : 0));
  }
  const std::shared_ptr<SegmentReader> stored = reader.Open(segment);
  Column times;
  std::vector<double> weights;
  for (uint32_t block = 0; block < segment.blocks; ++block) {
    pg::CheckForInterrupts();
    ReadTableColumn(RelationGetDescr(reader.table()), *stored, windows.column() - 1, block, times);
    weights.assign(times.rows, 1);
    if (weigh) weigh(*stored, block, weights);
    const uint32_t position = stored->FirstRow(block);
    for (uint32_t row = 0; deleted && row < times.rows; ++row) {
      if (deleted->Contains(position + row)) weights[row] = 0;
    }
    ForEachWindowStretch(windows, times, [&](int64_t window, uint32_t first, uint32_t end) {
      const double weight = std::reduce(weights.begin() + first, weights.begin() + end);
      if (weight > 0) add(window, weight);
    });
  }
}

// A number costs the bits in which it differs from the one before.
void WeighNumbers(const Column& values, std::span<double> weights) {
  uint64_t last = 0;
  for (uint32_t row = 0; row < values.rows; ++row) {
    if (values.IsNull(row)) continue;
    const uint64_t bits =
        IsFloat(values.kind) ? std::bit_cast<uint64_t>(values.FloatAt(row)) : values.IntegerAt(row);
    weights[row] += static_cast<double>(std::bit_width(bits ^ std::exchange(last, bits))) / 8;
  }
}

// A string costs what it adds to a compressed stream, shared among the rows that have it.
void WeighStrings(const Column& values, std::span<double> weights) {
  std::vector<uint32_t> uses(values.entries());
  for (uint32_t row = 0; row < values.rows; ++row) ++uses[values.EntryOf(row)];
  std::vector<double> costs(uses.size());
  LZ4_stream_t stream;
  LZ4_initStream(&stream, sizeof stream);
  Buffer<char> compressed;
  for (uint32_t entry = 0; entry < uses.size(); ++entry) {
    const std::string_view value = values.BytesOfEntry(entry);
    if (value.empty()) continue;
    const auto length = static_cast<int>(value.size());
    compressed.resize(LZ4_compressBound(length));
    costs[entry] = LZ4_compress_fast_continue(&stream, value.data(), compressed.data(), length,
                                              static_cast<int>(compressed.size()), 1);
  }
  for (uint32_t row = 0; row < values.rows; ++row) {
    if (!values.IsNull(row)) weights[row] += costs[values.EntryOf(row)] / uses[values.EntryOf(row)];
  }
}

void WeighAsCompressed(SegmentReader& segment, uint32_t block, std::span<double> weights) {
  Column values;
  for (uint32_t column = 0; column < segment.columns(); ++column) {
    pg::CheckForInterrupts();
    segment.ReadColumn(column, block, values);
    (IsBytes(values.kind) ? WeighStrings : WeighNumbers)(values, weights);
  }
}

}  // namespace

void CountRowsByWindow(const TableReader& reader, const SegmentEntry& segment,
                       const TimeWindows& windows, const WindowCounter& count) {
  WeighWindows(reader, segment, windows, nullptr,
               [&](int64_t window, double rows) { count(window, static_cast<uint32_t>(rows)); });
}

void CountTailRowsByWindow(const TableReader& reader, const TimeWindows& windows,
                           const WindowCounter& count) {
  std::vector<bool> wanted(reader.types().size());
  wanted[windows.column() - 1] = true;
  RowBatch batch;
  for (auto range = reader.TailRangeFrom(0); range; range = reader.TailRangeFrom(range->end)) {
    reader.ReadTail(*range, wanted, batch);
    ForEachWindowStretch(
        windows, batch.columns[windows.column() - 1],
        [&](int64_t window, uint32_t first, uint32_t end) { count(window, end - first); });
  }
}

std::map<int64_t, double> SharesOfWindows(const TableReader& reader, const SegmentEntry& segment,
                                          const TimeWindows& windows) {
  std::map<int64_t, double> shares;
  double total = 0;
  WeighWindows(reader, segment, windows, WeighAsCompressed, [&](int64_t window, double weight) {
    if (weight > 0) shares[window] += weight;
    total += weight;
  });
  for (auto& [window, share] : shares) share /= total;
  return shares;
}

}  // namespace columnar
