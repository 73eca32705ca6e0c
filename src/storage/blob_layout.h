#pragma once

// How blobs are stored. The blob tree maps (id, 0) to the header, and (id, 1 + first page) to each
// extent.

#include <string_view>

#include "storage/free_space.h"
#include "storage/page.h"
#include "storage/tree_key.h"

namespace columnar {

struct BlobHeader {
  uint64_t serial = 0;   // never given twice in a relation; every page repeats it
  uint64_t creator = 0;  // the writer's full transaction id
  uint64_t size = 0;
  uint64_t finished = 0;
};

// Consecutive pages that hold part of a blob.
struct Extent {
  uint32_t first_page = 0;  // counted within the blob
  PageRun run;

  bool operator==(const Extent&) const = default;
};

// Starts each page's body, so that a reader can tell when a page has been put to another use.
struct BlobPageLabel {
  uint64_t serial = 0;
  uint64_t page = 0;

  bool operator==(const BlobPageLabel&) const = default;
};

inline constexpr size_t kBlobPayloadOffset = kPageBodyOffset + sizeof(BlobPageLabel);
inline constexpr size_t kBlobPayloadBytes = BLCKSZ - kBlobPayloadOffset;

inline TreeKey BlobHeaderKey(uint64_t id) { return {id, 0}; }
inline TreeKey ExtentKey(uint64_t id, uint32_t first_page) { return {id, first_page + 1}; }
inline Extent ExtentOf(const TreeEntry& entry) {
  return {entry.key.minor - 1, LoadRecord<PageRun>(entry.value)};
}

}  // namespace columnar
