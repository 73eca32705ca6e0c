#pragma once

// The parts of a segment that say where everything else is. docs/format.md is the specification.

#include <cstdint>
#include <span>
#include <vector>

#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "encoding/encoding.h"
#include "segment/segment_spec.h"
#include "segment/statistics.h"

namespace columnar {

inline constexpr uint16_t kSegmentFormatVersion = 1;

// Bytes that are read, and checked, together.
struct Chunk {
  uint64_t offset = 0;
  uint32_t size = 0;
  uint32_t checksum = 0;

  uint64_t end() const { return offset + size; }
};

Chunk DescribeChunk(uint64_t offset, std::string_view bytes);

// The offset is stored as the distance from `origin`, which is at most the offset.
void WriteChunk(Chunk chunk, uint64_t origin, ByteWriter& out);
Chunk ReadChunk(ByteReader& in, uint64_t origin);

// One column of one block.
struct ColumnBlock {
  Chunk values;
  // Shredded jsonb only: `values` then lists the subcolumns, which take this many bytes after it.
  uint64_t subcolumn_bytes = 0;
  Chunk bloom_filter;
  uint64_t raw_bytes = 0;
  EncodingSet encodings = 0;
  BlockStatistics statistics;
};

// The row ids are one more column, after the last.
struct ColumnEntry {
  Chunk blocks;  // its ColumnBlocks
  uint64_t raw_bytes = 0;
  uint64_t stored_bytes = 0;
  EncodingSet encodings = 0;
};

struct SegmentFooter {
  SegmentSpec spec;
  std::vector<uint32_t> first_rows = {0};  // one for each block, and the number of rows
  std::vector<ColumnEntry> columns;
  Chunk id_index;  // empty if there is none
};

// Its end is the end of the segment.
struct SegmentTrailer {
  static constexpr uint16_t kMagic = 0x5343;  // "CS"

  uint32_t footer_size = 0;
  uint32_t footer_checksum = 0;
  uint16_t version = kSegmentFormatVersion;
  uint16_t magic = kMagic;
};

void WriteColumnBlocks(std::span<const ColumnBlock> blocks, ValueKind kind, ByteWriter& out);
std::vector<ColumnBlock> ReadColumnBlocks(ByteReader& in, ValueKind kind,
                                          std::span<const uint32_t> first_rows);

void WriteFooter(const SegmentFooter& footer, ByteWriter& out);
SegmentFooter ReadFooter(ByteReader& in);

inline ValueKind StoredKind(const SegmentSpec& spec, uint32_t column) {
  return column < spec.kinds.size() ? spec.kinds[column] : ValueKind::kInteger;
}

bool HasBloomFilterOn(const SegmentSpec& spec, uint32_t column);

}  // namespace columnar
