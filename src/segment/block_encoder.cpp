#include "segment/block_encoder.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>

#include "base/cancel.h"
#include "segment/row_sorter.h"

namespace columnar {
namespace {

// The blocks that are encoded between two meetings of the team.
class BlockWave {
 public:
  // Takes up to `most` blocks from the front of `rows`.
  void Plan(const RowBatch& batch, std::span<const uint32_t>& rows, size_t most) {
    rows_.clear();
    for (; rows_.size() < most && !rows.empty(); rows = rows.subspan(rows_.back().size())) {
      rows_.push_back(rows.first(RowsInNextBlock(batch, rows)));
    }
    blocks_.resize(rows_.size());
    for (size_t i = 0; i < blocks_.size(); ++i) {
      RowBatch& values = blocks_[i].values;
      values.ids.resize(rows_[i].size());
      std::ranges::transform(rows_[i], values.ids.data(),
                             [&](uint32_t row) { return batch.ids[row]; });
      values.columns.resize(batch.columns.size());
      blocks_[i].encoded.resize(batch.columns.size());
    }
  }

  void Encode(const SegmentSpec& spec, const RowBatch& batch, size_t block, uint32_t column) {
    Column& values = blocks_[block].values.columns[column];
    values.Reset(batch.columns[column].kind);
    AppendRows(batch.columns[column], rows_[block], values);
    EncodeBlockColumn(spec, column, values, blocks_[block].encoded[column]);
  }

  const std::vector<EncodedBlock>& blocks() const { return blocks_; }

 private:
  std::vector<std::span<const uint32_t>> rows_;
  std::vector<EncodedBlock> blocks_;
};

// Enough work for each lane to outweigh the meeting, in little memory.
size_t BlocksInWave(const RowBatch& batch, unsigned lanes) {
  constexpr size_t kBytesForLane = size_t{2} << 20;
  if (lanes == 1) return 1;
  const size_t block_bytes = std::min(batch.MemoryBytes() / batch.rows() * kBlockRows, kBlockBytes);
  return (lanes * kBytesForLane + block_bytes - 1) / block_bytes;
}

}  // namespace

void EncodeBlocks(const SegmentSpec& spec, const RowBatch& batch, std::span<const uint32_t> rows,
                  Team& team, const std::function<void(const EncodedBlock&)>& take) {
  using Clock = std::chrono::steady_clock;
  if (rows.empty()) return;
  const size_t wave_blocks = BlocksInWave(batch, team.lanes());
  // The slowest columns go first, so that the lanes finish together.
  std::vector<uint32_t> order(batch.columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Clock::duration> times(order.size());

  BlockWave ready;
  BlockWave next;
  while (!rows.empty()) {
    next.Plan(batch, rows, wave_blocks);
    const size_t blocks = next.blocks().size();
    std::atomic<size_t> next_task = 0;
    team.Run([&](unsigned lane) {
      if (lane == 0) std::ranges::for_each(ready.blocks(), take);
      for (size_t task = next_task++; task < blocks * order.size(); task = next_task++) {
        CheckForCancel();
        const uint32_t column = order[task / blocks];
        const Clock::time_point start = Clock::now();
        next.Encode(spec, batch, task % blocks, column);
        if (task % blocks == 0) times[column] = Clock::now() - start;
      }
    });
    std::ranges::sort(order, std::greater(), [&](uint32_t column) { return times[column]; });
    std::swap(ready, next);
  }
  std::ranges::for_each(ready.blocks(), take);
}

}  // namespace columnar
