#include "segment/segment_file.h"

#include <utility>

#include "base/checksum.h"
#include "base/error.h"
#include "encoding/integers.h"

namespace columnar {

SegmentFile::SegmentFile(std::shared_ptr<ByteSource> source) : source_(std::move(source)) {
  const uint64_t trailer_offset = source_->size() - sizeof(SegmentTrailer);
  const auto trailer =
      LoadUnaligned<SegmentTrailer>(ReadUnchecked(trailer_offset, sizeof(SegmentTrailer)).data());
  CheckIntact(trailer.magic == SegmentTrailer::kMagic, "The trailer is missing.");
  // The version seeds the checksum, which tells a later format from a damaged number.
  const Buffer<char> footer =
      ReadUnchecked(trailer_offset - trailer.footer_size, trailer.footer_size);
  CheckIntact(Checksum(ViewOf(footer), trailer.version) == trailer.footer_checksum,
              "The footer's checksum does not match.");
  if (trailer.version != kSegmentFormatVersion) {
    throw Error(sqlstate::kFeatureNotSupported,
                Format("columnar segment has format version %d", trailer.version))
        .Detail(Format("This release reads version %d.", kSegmentFormatVersion))
        .Hint("Install the release of columnar that wrote the table, or a later one.");
  }
  ByteReader in(ViewOf(footer));
  footer_ = ReadFooter(in);
  known_->column_blocks.resize(footer_.columns.size());
  known_->has_blocks = std::vector<std::atomic<bool>>(footer_.columns.size());
  known_->memory_bytes = sizeof *this + footer_.first_rows.size() * sizeof(uint32_t) +
                         footer_.columns.size() * sizeof(ColumnEntry);
}

const std::vector<ColumnBlock>& SegmentFile::BlocksOf(uint32_t column) {
  std::vector<ColumnBlock>& blocks = known_->column_blocks[column];
  std::atomic<bool>& is_loaded = known_->has_blocks[column];
  if (is_loaded) return blocks;
  // The bytes are read outside the lock, since that may wait for the host, which may want the lock.
  const Buffer<char> bytes = Read(footer_.columns[column].blocks);
  bytes_read_ -= bytes.size();  // or a scan's count would depend on what ran before it
  const std::lock_guard lock(known_->mutex);
  if (is_loaded) return blocks;
  ByteReader in(ViewOf(bytes));
  blocks = ReadColumnBlocks(in, StoredKind(footer_.spec, column), footer_.first_rows);
  known_->memory_bytes += blocks.size() * sizeof(ColumnBlock);
  is_loaded = true;
  return blocks;
}

Buffer<char> SegmentFile::Read(Chunk chunk) {
  if (chunk.size == 0) return {};
  Buffer<char> bytes = ReadUnchecked(chunk.offset, chunk.size);
  CheckIntact(Checksum(ViewOf(bytes)) == chunk.checksum, "A checksum does not match.");
  return bytes;
}

Buffer<char> SegmentFile::ReadUnchecked(uint64_t offset, uint64_t size) {
  const uint64_t total = source_->size();
  CheckIntact(offset <= total && size <= total - offset, "A chunk lies outside the segment.");
  Buffer<char> bytes(size);
  if (size > 0) source_->Read(offset, bytes);
  bytes_read_ += size;
  return bytes;
}

void SegmentFile::ReadRowIds(uint32_t block, Buffer<RowId>& out) {
  const Buffer<char> bytes = Read(BlocksOf(id_column())[block].values);
  ByteReader in(ViewOf(bytes));
  out.resize(BlockRows(block));
  DecodeIntegers(in, std::span(reinterpret_cast<int64_t*>(out.data()), out.size()));
  in.ExpectEnd();
}

}  // namespace columnar
