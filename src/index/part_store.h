#pragma once

// Where a segment's part lies in an index's relation. Everything throws rather than jumps.

#include <memory>

#include "index/indexed_column.h"
#include "text/part/part_reader.h"

namespace columnar {

// The blob's id also says what the part was built with. A part for new options therefore never
// replaces one that somebody may be opening, and a missing part is noticed without reading any.
uint64_t PartBlobId(const IndexedColumn& column, uint64_t segment_id);
uint64_t SegmentOfPartBlob(uint64_t blob_id);

bool HasPart(const IndexedColumn& column, uint64_t segment_id);

// Null if the segment has no usable part. The caller's snapshot sees the segment. The reader keeps
// no relation open between calls, and adds what it reads to `bytes_read`.
std::unique_ptr<PartReader> OpenPart(const IndexedColumn& column, uint64_t segment_id,
                                     uint32_t segment_rows, uint64_t& bytes_read);

}  // namespace columnar
