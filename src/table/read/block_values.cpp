#include "table/read/block_values.h"

#include <algorithm>

#include "segment/segment_reader.h"

namespace columnar {
namespace {

// Decoding a column costs about as much as this many single values.
constexpr uint32_t kSingleReadsBeforeDecoding = 6;

constexpr size_t kMaxCachedBlocks = 128;
constexpr size_t kIdleBlockCacheBytes = size_t{8} << 20;

// The most recently used first.
std::vector<std::shared_ptr<BlockValues>> cached_blocks;

}  // namespace

BlockValues::BlockValues(std::shared_ptr<SegmentReader> segment, uint32_t block, Use use)
    : segment_(std::move(segment)), block_(block), use_(use), columns_(segment_->columns()) {}

std::shared_ptr<BlockValues> BlockValues::Cached(const std::shared_ptr<SegmentReader>& segment,
                                                 uint32_t block) {
  const auto found = std::find_if(
      cached_blocks.begin(), cached_blocks.end(),
      [&](const auto& values) { return values->segment_ == segment && values->block_ == block; });
  if (found == cached_blocks.end()) {
    cached_blocks.insert(cached_blocks.begin(),
                         std::make_shared<BlockValues>(segment, block, Use::kSomeRows));
  } else if (found == cached_blocks.begin()) {
    return *found;
  } else {
    std::rotate(cached_blocks.begin(), found, found + 1);
  }
  std::shared_ptr<BlockValues> values = cached_blocks.front();
  TrimCache(kBusyCacheBytes);
  return values;
}

[[gnu::hot]] void BlockValues::ShrinkCache() { TrimCache(kIdleBlockCacheBytes); }

[[gnu::hot]] void BlockValues::TrimCache(size_t max_bytes) {
  size_t kept = 0;
  for (size_t total = 0; kept < std::min(cached_blocks.size(), kMaxCachedBlocks); ++kept) {
    total += cached_blocks[kept]->bytes_ + cached_blocks[kept]->single_.bytes.capacity();
    if (total > max_bytes) break;
  }
  cached_blocks.resize(kept);
}

BlockValues::Value BlockValues::Read(int column, uint32_t row) {
  LazyColumn& lazy = columns_[column];
  if (!lazy.decoded) {
    if (use_ == Use::kSomeRows && ++lazy.single_reads <= kSingleReadsBeforeDecoding) {
      segment_->ReadValue(column, block_, row, single_);
      return {single_, 0};
    }
    auto decoded = std::make_unique<Column>();
    segment_->ReadColumn(column, block_, *decoded);
    bytes_ += decoded->MemoryBytes();
    lazy.decoded = std::move(decoded);
  }
  return {*lazy.decoded, row};
}

}  // namespace columnar
