#include "segment/row_finder.h"

#include <algorithm>
#include <bitset>

#include "base/cancel.h"
#include "base/radix_sort.h"
#include "encoding/simd_kernels.h"

namespace columnar {
namespace {

// Up to this many ids, a vectorized search for each beats one pass for them all.
constexpr size_t kMaxIdsSearchedSingly = 16;

bool MayHoldId(const ColumnBlock& block, RowId id) {
  return static_cast<RowId>(block.statistics.min_integer) <= id &&
         id <= static_cast<RowId>(block.statistics.max_integer);
}

}  // namespace

uint32_t RowFinder::Find(RowId id) {
  const std::vector<ColumnBlock>& blocks = file_.BlocksOf(file_.id_column());
  // Rows are often asked for in the order of a scan.
  if (decoded_block_ && MayHoldId(blocks[*decoded_block_], id)) {
    const uint32_t position = SearchBlock(*decoded_block_, id);
    if (position != kNoPosition) return position;
  }
  if (IdIndex* index = Index()) {
    const uint32_t block = index->BlockOf(id);
    return block == IdIndex::kNoBlock ? kNoPosition : SearchBlock(block, id);
  }
  // Late rows stretch the ranges of earlier blocks, so the last candidate is the likeliest.
  for (uint32_t block = blocks.size(); block-- > 0;) {
    if (!MayHoldId(blocks[block], id)) continue;
    const uint32_t position = SearchBlock(block, id);
    if (position != kNoPosition) return position;
  }
  return kNoPosition;
}

void RowFinder::Find(std::span<const RowId> ids, std::span<uint32_t> positions) {
  std::ranges::fill(positions, kNoPosition);
  if (Index() != nullptr) return FindWithIndex(ids, positions);
  const std::vector<ColumnBlock>& blocks = file_.BlocksOf(file_.id_column());
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    const BlockStatistics& range = blocks[block].statistics;
    const size_t begin = std::ranges::lower_bound(ids, RowId(range.min_integer)) - ids.begin();
    const size_t end = std::ranges::upper_bound(ids, RowId(range.max_integer)) - ids.begin();
    if (begin >= end) continue;
    SearchBlock(block, ids.subspan(begin, end - begin), positions.subspan(begin, end - begin));
  }
}

size_t RowFinder::MemoryBytes() const {
  return block_ids_.capacity() * sizeof(RowId) + (index_ ? index_->MemoryBytes() : 0);
}

IdIndex* RowFinder::Index() {
  if (!index_ && file_.footer().id_index.size > 0) index_.emplace(file_);
  return index_ ? &*index_ : nullptr;
}

void RowFinder::Decode(uint32_t block) {
  if (decoded_block_ == block) return;
  CheckForCancel();
  decoded_block_.reset();
  file_.ReadRowIds(block, block_ids_);
  decoded_block_ = block;
}

uint32_t RowFinder::SearchBlock(uint32_t block, RowId id) {
  Decode(block);
  const size_t row = FindEqual(block_ids_, id);
  return row < block_ids_.size() ? file_.footer().first_rows[block] + row : kNoPosition;
}

void RowFinder::SearchBlock(uint32_t block, std::span<const RowId> ids,
                            std::span<uint32_t> positions) {
  if (ids.size() <= kMaxIdsSearchedSingly) {
    for (size_t i = 0; i < ids.size(); ++i) {
      if (positions[i] == kNoPosition) positions[i] = SearchBlock(block, ids[i]);
    }
    return;
  }
  Decode(block);
  // A prime size, because ids are often a round number apart.
  std::bitset<65521> sought;
  for (const RowId id : ids) sought[id % sought.size()] = true;
  const uint32_t first_row = file_.footer().first_rows[block];
  for (uint32_t row = 0; row < block_ids_.size(); ++row) {
    const RowId id = block_ids_[row];
    if (!sought[id % sought.size()]) continue;
    for (auto at = std::ranges::lower_bound(ids, id); at != ids.end() && *at == id; ++at) {
      positions[at - ids.begin()] = first_row + row;
    }
  }
}

void RowFinder::FindWithIndex(std::span<const RowId> ids, std::span<uint32_t> positions) {
  IdIndex& index = *Index();
  Buffer<uint64_t> blocks;
  Buffer<uint32_t> indexes;
  for (uint32_t i = 0; i < ids.size(); ++i) {
    const uint32_t block = index.BlockOf(ids[i]);
    if (block == IdIndex::kNoBlock) continue;
    blocks.push_back(block);
    indexes.push_back(i);
  }
  RadixSort(blocks, indexes);
  Buffer<RowId> sought;
  Buffer<uint32_t> found;
  for (size_t begin = 0, end = 0; begin < blocks.size(); begin = end) {
    sought.clear();
    while (end < blocks.size() && blocks[end] == blocks[begin])
      sought.push_back(ids[indexes[end++]]);
    found.assign(sought.size(), kNoPosition);
    SearchBlock(blocks[begin], sought, found);
    for (size_t i = begin; i < end; ++i) positions[indexes[i]] = found[i - begin];
  }
}

}  // namespace columnar
