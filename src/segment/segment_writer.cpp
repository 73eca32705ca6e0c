#include "segment/segment_writer.h"

#include <utility>

#include "base/assertion.h"
#include "base/cancel.h"
#include "base/checksum.h"
#include "base/error.h"
#include "encoding/column_encoding.h"
#include "encoding/integers.h"
#include "segment/bloom_filter.h"
#include "segment/id_index.h"
#include "segment/json_shredder.h"
#include "segment/segment_file.h"
#include "segment/segment_reader.h"

namespace columnar {
namespace {

// Blocks are held back up to this size and written column by column, so that a scan of one column
// reads long stretches of pages, and few that it shares with other columns.
constexpr size_t kStripeBytes = size_t{8} << 20;

// Documents that repeat this often are smaller whole, and a key is then found once for each.
constexpr uint32_t kRowsPerWholeDocument = 16;

uint64_t RawBytes(const Column& column) {
  if (!IsBytes(column.kind)) {
    return uint64_t{column.rows} * (column.kind == ValueKind::kFloat32 ? 4 : 8);
  }
  if (!column.IsDictionary()) return column.offsets.back() - column.offsets[0];
  uint64_t bytes = 0;
  for (uint32_t row = 0; row < column.rows; ++row) bytes += column.ValueBytes(row);
  return bytes;
}

}  // namespace

void EncodeBlockColumn(const SegmentSpec& spec, uint32_t column, const Column& values,
                       EncodedColumn& out) {
  COLUMNAR_ASSERT(values.kind == spec.kinds[column] && values.rows <= kBlockRows);
  ColumnBlock& block = out.block = {};
  const bool documents = values.kind == ValueKind::kJsonb;
  const StorableColumn storable(values, documents ? kRowsPerWholeDocument : 2);
  block.raw_bytes = RawBytes(values);
  block.statistics = ComputeStatistics(storable.get());

  out.values.clear();
  Encoder encoder(out.values, spec.compression);
  size_t size = 0;
  if (documents && !storable.get().IsDictionary()) {
    size = TryShredDocuments(storable.get(), spec.max_subcolumns, encoder);
  }
  if (size == 0) {
    storable.Encode(encoder);
    size = encoder.size();
  }
  block.values = DescribeChunk(0, ViewOf(out.values).substr(0, size));
  block.subcolumn_bytes = encoder.size() - size;
  block.encodings = encoder.used();

  out.bloom_filter.clear();
  if (HasBloomFilterOn(spec, column)) {
    BuildBloomFilter(storable.get(), out.bloom_filter);
    block.bloom_filter = DescribeChunk(0, ViewOf(out.bloom_filter));
  }
}

class SegmentWriter::Impl {
 public:
  Impl(SegmentSpec spec, ByteSink& sink) : sink_(sink), columns_(spec.kinds.size() + 1) {
    COLUMNAR_ASSERT(sink.size() == 0);
    footer_.spec = std::move(spec);
  }

  const SegmentSpec& spec() const { return footer_.spec; }
  uint32_t rows() const { return footer_.first_rows.back(); }
  uint32_t blocks() const { return footer_.first_rows.size() - 1; }
  uint64_t stored_bytes() const { return sink_.size() + held_bytes_; }
  uint64_t raw_bytes() const { return raw_bytes_; }

  void Append(const RowBatch& block) {
    CheckShape(block);
    EncodedColumn encoded;
    for (uint32_t column = 0; column < block.columns.size(); ++column) {
      CheckForCancel();
      EncodeBlockColumn(spec(), column, block.columns[column], encoded);
      AppendValues(column, encoded);
    }
    AppendIds(block.ids);
    EndBlock(block.rows());
  }

  void Append(std::span<const RowId> ids, std::span<const EncodedColumn> columns) {
    COLUMNAR_ASSERT(columns.size() == spec().kinds.size());
    COLUMNAR_ASSERT(!ids.empty() && ids.size() <= kBlockRows);
    for (uint32_t column = 0; column < columns.size(); ++column) {
      AppendValues(column, columns[column]);
    }
    AppendIds(ids);
    EndBlock(ids.size());
  }

  void CopyBlock(SegmentFile& source, uint32_t block) {
    CheckForCancel();
    for (uint32_t column = 0; column < columns_.size(); ++column) {
      const ColumnBlock& stored = source.BlocksOf(column)[block];
      HeldColumn& held = columns_[column];
      ColumnBlock& copy = held.blocks.emplace_back(stored);
      copy.values.offset = held.values.size();
      copy.bloom_filter.offset = held.filters.size();
      ByteWriter values(held.values);
      values.Bytes(ViewOf(source.Read(stored.values)));
      values.Bytes(ViewOf(source.ReadUnchecked(stored.values.end(), stored.subcolumn_bytes)));
      ByteWriter(held.filters).Bytes(ViewOf(source.Read(stored.bloom_filter)));
    }
    EndBlock(source.BlockRows(block));
  }

  void Finish() {
    WriteStripe();
    const uint64_t index_start = sink_.size();
    footer_.id_index = index_.Finish(columns_.back().blocks, footer_.first_rows, sink_);
    const uint64_t index_bytes = sink_.size() - index_start;
    Buffer<char> bytes;
    ByteWriter out(bytes);
    for (uint32_t column = 0; column < columns_.size(); ++column) {
      const size_t start = out.size();
      WriteColumnBlocks(columns_[column].blocks, StoredKind(spec(), column), out);
      ColumnEntry& entry = footer_.columns.emplace_back();
      entry.blocks = DescribeChunk(sink_.size() + start, ViewOf(bytes).substr(start));
      entry.stored_bytes = entry.blocks.size;
      for (const ColumnBlock& block : columns_[column].blocks) {
        entry.raw_bytes += block.raw_bytes;
        entry.stored_bytes += StoredBytes(block);
        entry.encodings |= block.encodings;
      }
    }
    footer_.columns.back().stored_bytes += index_bytes;
    const size_t start = out.size();
    WriteFooter(footer_, out);
    const std::string_view footer = ViewOf(bytes).substr(start);
    out.Fixed(SegmentTrailer{.footer_size = static_cast<uint32_t>(footer.size()),
                             .footer_checksum = Checksum(footer, kSegmentFormatVersion)});
    sink_.Append(ViewOf(bytes));
  }

 private:
  // The offsets of blocks that are not yet written count from the start of these buffers.
  struct HeldColumn {
    std::vector<ColumnBlock> blocks;
    Buffer<char> values;
    Buffer<char> filters;
  };

  static uint64_t StoredBytes(const ColumnBlock& block) {
    return block.values.size + block.subcolumn_bytes + block.bloom_filter.size;
  }

  void CheckShape(const RowBatch& block) const {
    bool fits = block.rows() > 0 && block.rows() <= kBlockRows &&
                block.columns.size() == spec().kinds.size();
    for (size_t i = 0; fits && i < block.columns.size(); ++i) {
      fits = block.columns[i].kind == spec().kinds[i] && block.columns[i].rows == block.rows();
    }
    if (!fits) throw Error(sqlstate::kInternalError, "block does not match its columnar segment");
  }

  void AppendValues(uint32_t column, const EncodedColumn& encoded) {
    HeldColumn& held = columns_[column];
    ColumnBlock& block = held.blocks.emplace_back(encoded.block);
    block.values.offset = held.values.size();
    block.bloom_filter.offset = held.filters.size();
    ByteWriter(held.values).Bytes(ViewOf(encoded.values));
    ByteWriter(held.filters).Bytes(ViewOf(encoded.bloom_filter));
  }

  void AppendIds(std::span<const RowId> ids) {
    Column column;
    column.rows = ids.size();
    column.integers.append(reinterpret_cast<const int64_t*>(ids.data()), ids.size());
    HeldColumn& held = columns_.back();
    ColumnBlock& block = held.blocks.emplace_back();
    block.statistics = ComputeStatistics(column);
    block.statistics.has_sum = false;
    const size_t start = held.values.size();
    // Every fetch by id decodes these, so they are never compressed.
    Encoder out(held.values, {Codec::kNone});
    EncodeIntegers(column.integers, out);
    block.values = DescribeChunk(start, ViewOf(held.values).substr(start));
    block.encodings = out.used();
  }

  void EndBlock(uint32_t block_rows) {
    if (block_rows > kMaxSegmentRows - rows()) {
      throw Error(sqlstate::kProgramLimitExceeded, "columnar segment has too many rows");
    }
    footer_.first_rows.push_back(rows() + block_rows);
    const HeldColumn& ids = columns_.back();
    index_.AddBlock(ViewOf(ids.values).substr(ids.blocks.back().values.offset));
    for (const HeldColumn& held : columns_) {
      held_bytes_ += StoredBytes(held.blocks.back());
      raw_bytes_ += held.blocks.back().raw_bytes;
    }
    if (held_bytes_ >= kStripeBytes) WriteStripe();
  }

  void WriteStripe() {
    for (HeldColumn& held : columns_) {
      for (ColumnBlock& block : std::span(held.blocks).subspan(written_blocks_)) {
        block.values.offset += sink_.size();
        block.bloom_filter.offset += sink_.size() + held.values.size();
      }
      for (Buffer<char>* bytes : {&held.values, &held.filters}) {
        if (!bytes->empty()) sink_.Append(ViewOf(*bytes));
        *bytes = Buffer<char>();
      }
    }
    written_blocks_ = blocks();
    held_bytes_ = 0;
  }

  ByteSink& sink_;
  SegmentFooter footer_;
  std::vector<HeldColumn> columns_;
  IdIndexWriter index_;
  uint32_t written_blocks_ = 0;
  uint64_t held_bytes_ = 0;
  uint64_t raw_bytes_ = 0;
};

SegmentWriter::SegmentWriter(SegmentSpec spec, ByteSink& sink)
    : impl_(std::make_unique<Impl>(std::move(spec), sink)) {}

SegmentWriter::~SegmentWriter() = default;

void SegmentWriter::Append(const RowBatch& block) { impl_->Append(block); }

void SegmentWriter::Append(std::span<const RowId> ids, std::span<const EncodedColumn> columns) {
  impl_->Append(ids, columns);
}

bool SegmentWriter::CanCopyBlocksOf(const SegmentReader& source) const {
  const SegmentSpec& ours = impl_->spec();
  const SegmentSpec& theirs = source.spec();
  return ours.kinds == theirs.kinds && ours.compression.codec == theirs.compression.codec &&
         ours.compression.level == theirs.compression.level &&
         ours.bloom_columns == theirs.bloom_columns && ours.max_subcolumns == theirs.max_subcolumns;
}

void SegmentWriter::CopyBlock(SegmentReader& source, uint32_t block) {
  COLUMNAR_ASSERT(CanCopyBlocksOf(source) && block < source.blocks());
  impl_->CopyBlock(*source.file_, block);
}

void SegmentWriter::Finish() { impl_->Finish(); }
const SegmentSpec& SegmentWriter::spec() const { return impl_->spec(); }
uint32_t SegmentWriter::rows() const { return impl_->rows(); }
uint32_t SegmentWriter::blocks() const { return impl_->blocks(); }
uint64_t SegmentWriter::stored_bytes() const { return impl_->stored_bytes(); }
uint64_t SegmentWriter::raw_bytes() const { return impl_->raw_bytes(); }

}  // namespace columnar
