#pragma once

#include <memory>

#include "storage/blob_store.h"
#include "storage/directory.h"

namespace columnar {

class SegmentReader;
struct DeletedRows;

// What a backend keeps of a segment between queries.
struct CachedSegment {
  std::shared_ptr<BlobReader> blob;
  std::shared_ptr<SegmentReader> reader;
  // The last answer of RowsWithMarks, and the ids that it was for.
  Buffer<RowId> marked_ids;
  std::shared_ptr<const DeletedRows> marked_rows;
  uint64_t last_use = 0;
};

// Valid until the next call.
CachedSegment& OpenSegment(Relation table, const Metapage& meta, const SegmentEntry& segment);

// Bypasses the cache. The segment need not be in the directory.
std::shared_ptr<SegmentReader> OpenSegmentAfresh(Relation table, uint64_t id);

}  // namespace columnar
