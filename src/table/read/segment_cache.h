#pragma once

#include <memory>

#include "storage/blob_store.h"
#include "storage/directory.h"

namespace columnar {

class SegmentReader;

// From the backend's cache of readers. The reference is valid until the next call.
const std::shared_ptr<SegmentReader>& OpenSegment(Relation table, const Metapage& meta,
                                                  const SegmentEntry& segment);

// At the end of a transaction, so that an idle backend holds little.
void ShrinkReadCaches();

// Gives a segment's row ids in its own order, many at a time where they follow each other.
void VisitIdsOf(Relation table, const SegmentEntry& segment,
                const std::function<void(IdRange)>& visit);

// Bypasses the cache. The segment need not be in the directory.
std::shared_ptr<SegmentReader> OpenSegmentAfresh(Relation table, uint64_t id);

}  // namespace columnar
