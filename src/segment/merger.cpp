#include "segment/merger.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/cancel.h"
#include "segment/row_sorter.h"

namespace columnar {
namespace {

struct MergeCursor {
  MergeSource* source = nullptr;
  RowBatch block;
  uint32_t row = 0;
  // Once the block is complete, entry i is the size of the values before row i.
  Buffer<uint64_t> bytes_before;
};

class Merger {
 public:
  Merger(std::span<const SortKey> keys, const std::function<void(const RowBatch&)>& emit)
      : keys_(keys), emit_(emit), row_numbers_(kBlockRows) {
    std::iota(row_numbers_.begin(), row_numbers_.end(), 0);
  }

  void Run(std::span<MergeSource* const> sources) {
    const auto later = [this](const MergeCursor* left, const MergeCursor* right) {
      return !Precedes(*left, left->row, *right);
    };
    std::vector<MergeCursor> cursors(sources.size());
    std::vector<MergeCursor*> heap;
    for (size_t i = 0; i < sources.size(); ++i) {
      cursors[i].source = sources[i];
      if (LoadBlock(cursors[i])) heap.push_back(&cursors[i]);
    }
    std::make_heap(heap.begin(), heap.end(), later);
    while (!heap.empty()) {
      std::pop_heap(heap.begin(), heap.end(), later);
      MergeCursor& cursor = *heap.back();
      const uint32_t end = heap.size() == 1 ? cursor.block.rows() : EndOfRun(cursor, *heap.front());
      Take(cursor, end);
      if (end < cursor.block.rows() || LoadBlock(cursor)) {
        std::push_heap(heap.begin(), heap.end(), later);
      } else {
        heap.pop_back();
      }
    }
    Flush();
  }

 private:
  bool Precedes(const MergeCursor& cursor, uint32_t row, const MergeCursor& rival) const {
    return CompareRows(cursor.block, row, rival.block, rival.row, keys_) <= 0;
  }

  static bool LoadBlock(MergeCursor& cursor) {
    cursor.row = 0;
    cursor.bytes_before.clear();
    do {
      CheckForCancel();
      if (!cursor.source->NextBlock(cursor.block)) {
        cursor = {};
        return false;
      }
    } while (cursor.block.rows() == 0);
    return true;
  }

  // The first of the cursor's rows that follows the rival's, found by doubling and then halving.
  uint32_t EndOfRun(const MergeCursor& cursor, const MergeCursor& rival) const {
    uint32_t low = cursor.row + 1;
    uint32_t high = cursor.block.rows();
    for (uint32_t step = 1; low + step <= high; low += step, step *= 2) {
      if (!Precedes(cursor, low + step - 1, rival)) {
        high = low + step - 1;
        break;
      }
    }
    while (low < high) {
      const uint32_t middle = low + (high - low) / 2;
      if (Precedes(cursor, middle, rival)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  void Take(MergeCursor& cursor, uint32_t end) {
    if (cursor.row == 0) {
      if (end == cursor.block.rows() && end >= kBlockRows / 2) {
        Flush();
        if (cursor.source->PassThrough(cursor.block)) return;
      }
      Complete(cursor);
    }
    while (cursor.row < end) {
      const uint64_t* sizes = &cursor.bytes_before[cursor.row];
      const uint32_t most = std::min(end - cursor.row, kBlockRows - output_.rows());
      const uint32_t count =
          std::lower_bound(sizes + 1, sizes + most, sizes[0] + kBlockBytes - output_bytes_) - sizes;
      Append(cursor.block, std::span(row_numbers_).subspan(cursor.row, count));
      cursor.row += count;
      output_bytes_ += sizes[count] - sizes[0];
      if (output_.rows() == kBlockRows || output_bytes_ >= kBlockBytes) Flush();
    }
  }

  void Complete(MergeCursor& cursor) {
    cursor.source->Complete(cursor.block);
    const uint32_t rows = cursor.block.rows();
    while (row_numbers_.size() < rows) row_numbers_.push_back(row_numbers_.size());
    cursor.bytes_before.assign(rows + 1, 0);
    uint64_t* sizes = cursor.bytes_before.data() + 1;
    for (const Column& column : cursor.block.columns) {
      for (uint32_t row = 0; row < rows; ++row) sizes[row] += column.ValueBytes(row);
    }
    std::partial_sum(sizes, sizes + rows, sizes);
  }

  void Append(const RowBatch& block, std::span<const uint32_t> rows) {
    if (output_.rows() == 0) return GatherRows(block, rows, output_);
    output_.ids.append(&block.ids[rows.front()], rows.size());
    for (size_t i = 0; i < block.columns.size(); ++i) {
      if (rows.size() == 1) {
        output_.columns[i].AppendFrom(block.columns[i], rows.front());
      } else {
        AppendRows(block.columns[i], rows, output_.columns[i]);
      }
    }
  }

  void Flush() {
    if (output_.rows() > 0) emit_(output_);
    output_.ids.clear();
    output_bytes_ = 0;
  }

  std::span<const SortKey> keys_;
  const std::function<void(const RowBatch&)>& emit_;
  Buffer<uint32_t> row_numbers_;
  RowBatch output_;
  uint64_t output_bytes_ = 0;
};

}  // namespace

void MergeSorted(std::span<MergeSource* const> sources, std::span<const SortKey> keys,
                 const std::function<void(const RowBatch&)>& emit) {
  Merger(keys, emit).Run(sources);
}

}  // namespace columnar
