#pragma once

#include <deque>
#include <memory>

#include "engine/operator.h"
#include "vector/key_combiner.h"

namespace columnar {

// The rows that one lane's window functions may still look at, numbered from its first. They come
// in chunks, of which those past its memory wait in a file.
class RowBuffer {
 public:
  struct Chunk {
    int64_t first = 0;
    uint32_t rows = 0;
    std::vector<Column> columns;
  };
  using ChunkPtr = std::shared_ptr<const Chunk>;

  RowBuffer(SpillSpace& spill, OperatorUsage& usage, unsigned lane, size_t memory_bytes)
      : spill_(spill), usage_(usage), lane_(lane), limit_(memory_bytes) {}

  void Add(std::vector<Column> columns, uint32_t rows);
  // One past the last row.
  int64_t end() const { return end_; }
  // The row must not have been dropped.
  ChunkPtr ChunkOf(int64_t row);
  void DropBefore(int64_t row);
  size_t peak_bytes() const { return peak_bytes_; }

 private:
  struct Place {
    int64_t end = 0;
    ChunkPtr held;
    SpillExtent extent;
    std::weak_ptr<const Chunk> loaded;
    // Shared by neighbours, so that the file's space is used again as they are dropped.
    std::shared_ptr<SpillWriter> writer;
  };

  SpillSpace& spill_;
  OperatorUsage& usage_;
  unsigned lane_;
  size_t limit_;
  std::deque<Place> places_;
  int64_t end_ = 0;
  size_t bytes_ = 0;
  size_t peak_bytes_ = 0;
  std::shared_ptr<SpillWriter> writer_;
  size_t writer_bytes_ = 0;
  std::deque<ChunkPtr> recent_;  // keeps cursors that go back and forth from reading again
};

// Reads some columns of a buffer at rows that are mostly near each other.
class RowCursor {
 public:
  RowCursor(RowBuffer& buffer, std::vector<InputId> inputs)
      : buffer_(buffer), inputs_(std::move(inputs)), columns_(inputs_.size()) {}

  // Returns the row's number in columns().
  uint32_t Seek(int64_t row) {
    if (static_cast<uint64_t>(row - first_) >= rows_) [[unlikely]] {
      Load(row);
    }
    return row - first_;
  }
  uint32_t rows() const { return rows_; }
  KeyColumns columns() const { return columns_; }
  const Column& column(size_t index = 0) const { return *columns_[index]; }

 private:
  void Load(int64_t row);

  RowBuffer& buffer_;
  std::vector<InputId> inputs_;
  std::vector<const Column*> columns_;
  RowBuffer::ChunkPtr chunk_;
  int64_t first_ = 0;
  uint32_t rows_ = 0;
};

}  // namespace columnar
