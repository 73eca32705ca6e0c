#include "storage/row_id_set.h"

#include <algorithm>

#include "base/cancel.h"

namespace columnar {

RowIdSet::RowIdSet(IdRange range, size_t max_bytes)
    : range_(range), max_chunks_(std::max<size_t>(max_bytes / sizeof(Chunk), 1)) {}

RowIdSet::Chunk* RowIdSet::ChunkFor(RowId id) {
  if (!Covers(id)) return nullptr;
  if (id / kIdsPerChunk == last_number_) return last_chunk_;
  last_number_ = id / kIdsPerChunk;
  last_chunk_ = &chunks_[last_number_];
  if (chunks_.size() > max_chunks_) {
    const auto highest = std::prev(chunks_.end());
    range_.end = highest->first * kIdsPerChunk;
    chunks_.erase(highest);
  }
  return Covers(id) ? last_chunk_ : nullptr;
}

void RowIdSet::Add(RowId id) {
  if (Chunk* chunk = ChunkFor(id)) (*chunk)[id % kIdsPerChunk] = true;
}

void RowIdSet::Add(IdRange ids) {
  // Setting a stretch of bits passes over a whole chunk.
  constexpr RowId kMostIdsSetSingly = 512;
  if (ids.end - ids.begin <= kMostIdsSetSingly) {
    for (RowId id = ids.begin; id < ids.end; ++id) Add(id);
    return;
  }
  for (RowId id = std::max(ids.begin, range_.begin); id < ids.end;) {
    CheckForCancel();
    Chunk* chunk = ChunkFor(id);
    if (chunk == nullptr) return;
    const RowId count = std::min(ids.end - id, kIdsPerChunk - id % kIdsPerChunk);
    *chunk |= Chunk().set() >> (kIdsPerChunk - count) << (id % kIdsPerChunk);
    id += count;
  }
}

void RowIdSet::Remove(RowId id) {
  const auto chunk = chunks_.find(id / kIdsPerChunk);
  if (chunk != chunks_.end()) chunk->second[id % kIdsPerChunk] = false;
}

bool RowIdSet::Contains(RowId id) const {
  const auto chunk = chunks_.find(id / kIdsPerChunk);
  return Covers(id) && chunk != chunks_.end() && chunk->second[id % kIdsPerChunk];
}

}  // namespace columnar
