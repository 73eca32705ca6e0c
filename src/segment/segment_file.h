#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "base/byte_stream.h"
#include "segment/segment_layout.h"

namespace columnar {

// Finds a segment's chunks, and reads and checks them.
class SegmentFile {
 public:
  explicit SegmentFile(std::shared_ptr<ByteSource> source);
  // For another thread. It shares what is known of the file, and reads the rest from `source`.
  SegmentFile(const SegmentFile& file, std::shared_ptr<ByteSource> source)
      : source_(std::move(source)), known_(file.known_), footer_(known_->footer) {}

  const std::shared_ptr<ByteSource>& source() const { return source_; }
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
  size_t MemoryBytes() const { return known_->memory_bytes; }

 private:
  struct Known {
    SegmentFooter footer;
    std::vector<std::vector<ColumnBlock>> column_blocks;
    std::vector<std::atomic<bool>> has_blocks;
    std::mutex mutex;  // for loading blocks
    std::atomic<size_t> memory_bytes = 0;
  };

  std::shared_ptr<ByteSource> source_;
  std::shared_ptr<Known> known_ = std::make_shared<Known>();
  SegmentFooter& footer_ = known_->footer;
  uint64_t bytes_read_ = 0;
};

}  // namespace columnar
