#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/byte_stream.h"
#include "base/column.h"
#include "segment/segment_layout.h"
#include "segment/segment_spec.h"

namespace columnar {

class SegmentReader;

// One column of one block, ready to be appended.
struct EncodedColumn {
  ColumnBlock block;  // its offsets count from the start of these buffers
  Buffer<char> values;
  Buffer<char> bloom_filter;
};

// `values` are 1 to kBlockRows rows of the column's kind, flat or a dictionary. Any thread may call
// this.
void EncodeBlockColumn(const SegmentSpec& spec, uint32_t column, const Column& values,
                       EncodedColumn& out);

// Writes one segment, a block at a time, keeping only each block's metadata and encoded row ids.
// After an exception the writer can only be destroyed.
class SegmentWriter {
 public:
  // `sink` must be empty, and outlive the writer.
  SegmentWriter(SegmentSpec spec, ByteSink& sink);
  ~SegmentWriter();

  // Appends one block of 1 to kBlockRows rows, with one column of the right kind, flat or
  // dictionary, for each in the spec. No row id may occur twice in a segment.
  void Append(const RowBatch& block);
  // The same, for columns that have been encoded under this writer's spec.
  void Append(std::span<const RowId> ids, std::span<const EncodedColumn> columns);

  // Whether `source` has this writer's column kinds, compression, bloom filters and subcolumn
  // limit.
  bool CanCopyBlocksOf(const SegmentReader& source) const;
  // Appends a block of such a segment as it is stored, at a small fraction of Append's cost.
  void CopyBlock(SegmentReader& source, uint32_t block);

  // Writes the rest; the sink then holds the whole segment.
  void Finish();

  const SegmentSpec& spec() const;
  uint32_t rows() const;
  uint32_t blocks() const;
  // The segment's size so far, including what has not reached the sink yet.
  uint64_t stored_bytes() const;
  // The size of the values before encoding.
  uint64_t raw_bytes() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace columnar
