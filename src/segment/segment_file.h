#pragma once

#include <memory>
#include <vector>

#include "base/byte_stream.h"
#include "segment/segment_layout.h"

namespace columnar {

// Finds a segment's chunks, and reads and checks them.
class SegmentFile {
 public:
  explicit SegmentFile(std::shared_ptr<ByteSource> source);

  const SegmentFooter& footer() const { return footer_; }
  uint32_t blocks() const { return footer_.first_rows.size() - 1; }
  uint32_t BlockRows(uint32_t block) const {
    return footer_.first_rows[block + 1] - footer_.first_rows[block];
  }
  uint32_t id_column() const { return footer_.spec.kinds.size(); }

  // Loaded on first use, and kept.
  const std::vector<ColumnBlock>& BlocksOf(uint32_t column);

  Buffer<char> Read(Chunk chunk);
  // For bytes that carry checksums of their own.
  Buffer<char> ReadUnchecked(uint64_t offset, uint64_t size);

  void ReadRowIds(uint32_t block, Buffer<RowId>& out);

  uint64_t bytes_read() const { return bytes_read_; }
  size_t MemoryBytes() const { return memory_bytes_; }

 private:
  std::shared_ptr<ByteSource> source_;
  SegmentFooter footer_;
  std::vector<std::vector<ColumnBlock>> column_blocks_;
  uint64_t bytes_read_ = 0;
  size_t memory_bytes_ = 0;
};

}  // namespace columnar
