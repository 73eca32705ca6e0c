#include "table/read/segment_cache.h"

#include <malloc.h>

#include <algorithm>
#include <map>

#include "segment/segment_reader.h"
#include "table/read/block_values.h"

namespace columnar {
namespace {

constexpr size_t kBusySegmentCacheBytes = size_t{64} << 20;
constexpr size_t kIdleSegmentCacheBytes = size_t{16} << 20;
// Readers grow after they are cached, so the cache is measured now and then.
constexpr uint64_t kMissesBetweenTrims = 32;
constexpr size_t kBytesPerCachedSegment = 8192;

struct CachedSegment {
  std::shared_ptr<BlobReader> blob;
  std::shared_ptr<SegmentReader> reader;
  uint64_t last_use = 0;
};

std::map<std::pair<Oid, uint64_t>, CachedSegment> cached_segments;
uint64_t segment_uses = 0;
uint64_t segment_misses = 0;

uint64_t segment_uses_at_shrink = 0;

void TrimSegmentCache(size_t max_bytes) {
  const auto bytes_of = [](const CachedSegment& segment) {
    return kBytesPerCachedSegment + segment.reader->MemoryBytes();
  };
  size_t total = 0;
  for (const auto& [key, segment] : cached_segments) total += bytes_of(segment);
  if (total <= max_bytes) return;
  std::vector<std::pair<uint64_t, size_t>> uses;
  uses.reserve(cached_segments.size());
  for (const auto& [key, segment] : cached_segments) {
    uses.emplace_back(segment.last_use, bytes_of(segment));
  }
  std::sort(uses.rbegin(), uses.rend());
  total = 0;
  for (const auto& use : uses) {
    total += use.second;
    if (total <= max_bytes) continue;
    std::erase_if(cached_segments,
                  [&](const auto& item) { return item.second.last_use <= use.first; });
    return;
  }
}

std::shared_ptr<BlobReader> OpenSegmentBlob(Relation table, uint64_t id) {
  std::shared_ptr<BlobReader> blob = BlobReader::Open(table, id);
  if (!blob) {
    throw Error(ERRCODE_DATA_CORRUPTED,
                Format("segment " UINT64_FORMAT " of table \"%s\" is missing", id,
                       RelationGetRelationName(table)));
  }
  return blob;
}

}  // namespace

const std::shared_ptr<SegmentReader>& OpenSegment(Relation table, const Metapage& meta,
                                                  const SegmentEntry& segment) {
  const std::pair key(RelationGetRelid(table), segment.id);
  auto found = cached_segments.find(key);
  if (found == cached_segments.end() || !found->second.blob->Reattach(table, meta)) {
    const uint64_t interval = std::max<uint64_t>(kMissesBetweenTrims, cached_segments.size() / 8);
    if (++segment_misses >= interval) {
      segment_misses = 0;
      TrimSegmentCache(kBusySegmentCacheBytes);
    }
    CachedSegment opened;
    opened.blob = OpenSegmentBlob(table, segment.id);
    opened.reader = std::make_shared<SegmentReader>(opened.blob);
    if (opened.reader->rows() != segment.rows || opened.reader->blocks() != segment.blocks) {
      throw Error(ERRCODE_DATA_CORRUPTED,
                  Format("segment " UINT64_FORMAT " of table \"%s\" does not match its entry",
                         segment.id, RelationGetRelationName(table)));
    }
    found = cached_segments.insert_or_assign(key, std::move(opened)).first;
  }
  found->second.last_use = ++segment_uses;
  return found->second.reader;
}

void ShrinkReadCaches() {
  // malloc keeps what is freed below something that is still in use.
  constexpr size_t kFreedBytesWorthReturning = size_t{8} << 20;
  if (segment_uses == segment_uses_at_shrink) return;
  const size_t before = AllocatedBufferBytes();
  BlockValues::ShrinkCache();
  // Measuring a large cache costs more than a transaction that has hardly used it.
  if (segment_uses - segment_uses_at_shrink >= cached_segments.size() / 8) {
    TrimSegmentCache(kIdleSegmentCacheBytes);
  }
  segment_uses_at_shrink = segment_uses;
#ifdef __GLIBC__
  if (AllocatedBufferBytes() + kFreedBytesWorthReturning <= before) malloc_trim(0);
#endif
}

void VisitIdsOf(Relation table, const SegmentEntry& segment,
                const std::function<void(IdRange)>& visit) {
  if (segment.max_row_id - segment.min_row_id + 1 == segment.rows) return visit(segment.ids());
  const std::shared_ptr<SegmentReader> stored = OpenSegmentAfresh(table, segment.id);
  Buffer<RowId> ids;
  for (uint32_t block = 0; block < stored->blocks(); ++block) {
    pg::CheckForInterrupts();
    stored->ReadRowIds(block, ids);
    for (size_t first = 0, end = 1; first < ids.size(); first = end++) {
      while (end < ids.size() && ids[end] == ids[end - 1] + 1) ++end;
      visit({ids[first], ids[end - 1] + 1});
    }
  }
}

std::shared_ptr<SegmentReader> OpenSegmentAfresh(Relation table, uint64_t id) {
  return std::make_shared<SegmentReader>(OpenSegmentBlob(table, id));
}

}  // namespace columnar
