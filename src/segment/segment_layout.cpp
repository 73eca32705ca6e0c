#include "segment/segment_layout.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/error.h"

namespace columnar {
namespace {

constexpr uint8_t kDescendingFlag = 1;
constexpr uint8_t kNullsFirstFlag = 2;

// Every element takes a byte at least, so a damaged count cannot ask for much memory.
size_t ReadCount(ByteReader& in) { return in.VarintUpTo(in.remaining()); }

uint32_t ReadColumnNumber(ByteReader& in, const SegmentSpec& spec) {
  const uint64_t column = in.Varint();
  CheckIntact(column < spec.kinds.size(), "A column number is out of range.");
  return column;
}

void WriteSpec(const SegmentSpec& spec, ByteWriter& out) {
  out.Varint(spec.kinds.size());
  for (const ValueKind kind : spec.kinds) out.Byte(static_cast<uint8_t>(kind));
  out.Byte(static_cast<uint8_t>(spec.compression.codec));
  out.Signed(spec.compression.level);
  out.Varint(spec.max_subcolumns);
  out.Varint(spec.bloom_columns.size());
  for (const uint32_t column : spec.bloom_columns) out.Varint(column);
  out.Varint(spec.sort_keys.size());
  for (const SortKey& key : spec.sort_keys) {
    out.Varint(key.column);
    out.Byte((key.descending ? kDescendingFlag : 0) | (key.nulls_first ? kNullsFirstFlag : 0));
  }
}

SegmentSpec ReadSpec(ByteReader& in) {
  SegmentSpec spec;
  spec.kinds.resize(ReadCount(in));
  for (ValueKind& kind : spec.kinds) {
    kind = static_cast<ValueKind>(in.VarintUpTo(static_cast<uint8_t>(ValueKind::kJsonb)));
  }
  spec.compression.codec = static_cast<Codec>(in.VarintUpTo(static_cast<uint8_t>(Codec::kZstd)));
  spec.compression.level = static_cast<int>(in.Signed());
  spec.max_subcolumns = in.VarintUpTo(UINT32_MAX);
  spec.bloom_columns.resize(ReadCount(in));
  for (uint32_t& column : spec.bloom_columns) column = ReadColumnNumber(in, spec);
  spec.sort_keys.resize(ReadCount(in));
  for (SortKey& key : spec.sort_keys) {
    key.column = ReadColumnNumber(in, spec);
    const uint64_t flags = in.VarintUpTo(kDescendingFlag | kNullsFirstFlag);
    key.descending = (flags & kDescendingFlag) != 0;
    key.nulls_first = (flags & kNullsFirstFlag) != 0;
  }
  return spec;
}

}  // namespace

Chunk DescribeChunk(uint64_t offset, std::string_view bytes) {
  if (bytes.size() > UINT32_MAX) {
    throw Error(sqlstate::kProgramLimitExceeded, "a column of a block is larger than 4 GB");
  }
  return {offset, static_cast<uint32_t>(bytes.size()), Checksum(bytes)};
}

void WriteChunk(Chunk chunk, uint64_t origin, ByteWriter& out) {
  COLUMNAR_ASSERT(chunk.size == 0 || origin <= chunk.offset);
  out.Varint(chunk.size);
  if (chunk.size == 0) return;
  out.Varint(chunk.offset - origin);
  out.Fixed(chunk.checksum);
}

Chunk ReadChunk(ByteReader& in, uint64_t origin) {
  Chunk chunk{.offset = origin, .size = static_cast<uint32_t>(in.VarintUpTo(UINT32_MAX))};
  if (chunk.size == 0) return chunk;
  chunk.offset += in.Varint();
  chunk.checksum = in.Fixed<uint32_t>();
  return chunk;
}

void WriteColumnBlocks(std::span<const ColumnBlock> blocks, ValueKind kind, ByteWriter& out) {
  uint64_t values_end = 0;
  uint64_t filter_end = 0;
  for (const ColumnBlock& block : blocks) {
    WriteChunk(block.values, values_end, out);
    if (kind == ValueKind::kJsonb) out.Varint(block.subcolumn_bytes);
    WriteChunk(block.bloom_filter, filter_end, out);
    out.Varint(block.raw_bytes);
    out.Varint(block.encodings);
    WriteStatistics(block.statistics, kind, out);
    values_end = block.values.end() + block.subcolumn_bytes;
    if (block.bloom_filter.size > 0) filter_end = block.bloom_filter.end();
  }
}

std::vector<ColumnBlock> ReadColumnBlocks(ByteReader& in, ValueKind kind,
                                          std::span<const uint32_t> first_rows) {
  CheckIntact(first_rows.size() - 1 <= in.remaining(), "A column lacks blocks.");
  std::vector<ColumnBlock> blocks(first_rows.size() - 1);
  uint64_t values_end = 0;
  uint64_t filter_end = 0;
  for (size_t i = 0; i < blocks.size(); ++i) {
    ColumnBlock& block = blocks[i];
    block.values = ReadChunk(in, values_end);
    if (kind == ValueKind::kJsonb) block.subcolumn_bytes = in.VarintUpTo(UINT32_MAX);
    block.bloom_filter = ReadChunk(in, filter_end);
    block.raw_bytes = in.Varint();
    block.encodings = in.VarintUpTo(UINT32_MAX);
    block.statistics = ReadStatistics(in, kind, first_rows[i + 1] - first_rows[i]);
    values_end = block.values.end() + block.subcolumn_bytes;
    filter_end = block.bloom_filter.end();
  }
  in.ExpectEnd();
  return blocks;
}

void WriteFooter(const SegmentFooter& footer, ByteWriter& out) {
  WriteSpec(footer.spec, out);
  out.Varint(footer.first_rows.size() - 1);
  for (size_t i = 1; i < footer.first_rows.size(); ++i) {
    out.Varint(kBlockRows - (footer.first_rows[i] - footer.first_rows[i - 1]));
  }
  for (const ColumnEntry& column : footer.columns) {
    WriteChunk(column.blocks, 0, out);
    out.Varint(column.raw_bytes);
    out.Varint(column.stored_bytes);
    out.Varint(column.encodings);
  }
  WriteChunk(footer.id_index, 0, out);
}

SegmentFooter ReadFooter(ByteReader& in) {
  SegmentFooter footer;
  footer.spec = ReadSpec(in);
  footer.first_rows.resize(ReadCount(in) + 1);
  for (size_t i = 1; i < footer.first_rows.size(); ++i) {
    footer.first_rows[i] = footer.first_rows[i - 1] + kBlockRows - in.VarintUpTo(kBlockRows - 1);
    CheckIntact(footer.first_rows[i] <= kMaxSegmentRows, "There are too many rows.");
  }
  footer.columns.resize(footer.spec.kinds.size() + 1);
  for (ColumnEntry& column : footer.columns) {
    column.blocks = ReadChunk(in, 0);
    column.raw_bytes = in.Varint();
    column.stored_bytes = in.Varint();
    column.encodings = in.VarintUpTo(UINT32_MAX);
  }
  footer.id_index = ReadChunk(in, 0);
  // What follows is for later releases: additions that a reader may ignore.
  return footer;
}

bool HasBloomFilterOn(const SegmentSpec& spec, uint32_t column) {
  return std::ranges::find(spec.bloom_columns, column) != spec.bloom_columns.end();
}

}  // namespace columnar
