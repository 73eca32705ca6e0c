#pragma once

#include <deque>

#include "engine/window/row_buffer.h"
#include "engine/window/window_spec.h"

namespace columnar {

// A sorted stream in a buffer, with the places where partitions and groups of peers begin. It reads
// ahead only as far as it is asked about.
class WindowRows {
 public:
  enum Level : uint8_t { kPeers = 1, kPartition = 2 };

  WindowRows(const WindowSpec& spec, size_t columns, StreamPtr input, RowBuffer& buffer);

  // Whether there is such a row.
  bool Reach(int64_t row) {
    while (row >= buffer_.end()) {
      if (!ReadSlice()) return false;
    }
    return true;
  }
  // The column that holds, for each row, the highest Level that begins there, or 0.
  InputId level_column() const { return columns_; }
  RowBuffer& buffer() const { return buffer_; }

  // The first row after `row` at which `level` begins, but no more than `limit`. `cursor` is over
  // the level column.
  int64_t NextStart(RowCursor& cursor, int64_t row, Level level, int64_t limit = INT64_MAX);
  // The sequence of the slice that began the next chunk.
  uint64_t TakeSequence();

 private:
  bool ReadSlice();
  void MarkChanges(const OrderKey& key, const Column& values, const Column& last, int64_t level,
                   int64_t* levels) const;

  const WindowSpec& spec_;
  size_t columns_;
  StreamPtr input_;
  bool has_ended_ = false;
  RowBuffer& buffer_;
  std::vector<Column> last_keys_;  // of the last row read
  std::deque<uint64_t> sequences_;
};

// Where each row of one chunk stands.
struct RowPlaces {
  int64_t first = 0;
  uint32_t rows = 0;
  const int64_t* levels = nullptr;
  Buffer<int64_t> partition_begin;
  Buffer<int64_t> partition_end;  // or any row past all that the window looks at
  Buffer<int64_t> peers_begin;
  Buffer<int64_t> peers_end;  // only if needed
  Buffer<FrameRows> frames;   // likewise
};

}  // namespace columnar
