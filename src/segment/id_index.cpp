#include "segment/id_index.h"

#include <algorithm>

#include "base/cancel.h"
#include "base/radix_sort.h"
#include "encoding/integers.h"
#include "encoding/simd_kernels.h"

namespace columnar {
namespace {

constexpr size_t kIdsPerIndexPage = 4096;

// Trying this many blocks for an id takes about twice as long as asking an index would.
constexpr double kMaxBlocksPerId = 8;

// Ids are sorted a range at a time, to bound memory; each range reads them all again.
constexpr uint32_t kIdsPerSortedRange = uint32_t{1} << 21;
constexpr uint32_t kMaxSortedRanges = 32;

bool AreIdsScattered(std::span<const ColumnBlock> blocks) {
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  double covered = 0;
  for (const ColumnBlock& block : blocks) {
    const BlockStatistics& ids = block.statistics;
    least = std::min(least, ids.min_integer);
    greatest = std::max(greatest, ids.max_integer);
    covered += static_cast<double>(Distance(ids.min_integer, ids.max_integer));
  }
  return covered > kMaxBlocksPerId * static_cast<double>(Distance(least, greatest));
}

template <typename Visit>
void ForEachIdBlock(std::string_view encoded, std::span<const uint32_t> first_rows, Visit visit) {
  ByteReader in(encoded);
  Buffer<int64_t> ids;
  for (uint32_t block = 0; block + 1 < first_rows.size(); ++block) {
    CheckForCancel();
    DecodeIntegers(in, first_rows[block + 1] - first_rows[block], ids);
    visit(block, std::span<const int64_t>(ids));
  }
}

// The last id of each of some ranges that hold about equally many.
std::vector<RowId> ChooseRangeEnds(std::string_view encoded, std::span<const uint32_t> first_rows) {
  const uint32_t ranges = std::min(first_rows.back() / kIdsPerSortedRange + 1, kMaxSortedRanges);
  std::vector<RowId> ends;
  if (ranges > 1) {
    std::vector<RowId> sample;
    ForEachIdBlock(encoded, first_rows, [&](uint32_t block, Integers ids) {
      constexpr size_t kStride = 1021;
      for (size_t i = block % std::min(kStride, ids.size()); i < ids.size(); i += kStride) {
        sample.push_back(ids[i]);
      }
    });
    std::ranges::sort(sample);
    for (uint32_t i = 1; i < ranges; ++i) ends.push_back(sample[i * sample.size() / ranges]);
  }
  ends.push_back(UINT64_MAX);
  return ends;
}

// Ids mostly have few gaps, and can then be put straight in their places.
void SortByDistinctId(Buffer<RowId>& ids, Buffer<uint32_t>& blocks) {
  const IntegerSummary range =
      SummarizeIntegers({reinterpret_cast<int64_t*>(ids.data()), ids.size()});
  const uint64_t span = Distance(range.min, range.max);
  if (span >= 2 * ids.size()) return RadixSort(ids, blocks);
  Buffer<uint32_t> block_at(span + 1);
  FillIntegers<uint32_t>(block_at, IdIndex::kNoBlock);
  for (size_t i = 0; i < ids.size(); ++i) block_at[ids[i] - range.min] = blocks[i];
  size_t next = 0;
  for (uint64_t place = 0; place <= span; ++place) {
    ids[next] = range.min + place;
    blocks[next] = block_at[place];
    next += block_at[place] != IdIndex::kNoBlock ? 1 : 0;
  }
}

}  // namespace

void IdIndexWriter::AddBlock(std::string_view encoded_ids) {
  ByteWriter(encoded_ids_).Bytes(encoded_ids);
}

Chunk IdIndexWriter::Finish(std::span<const ColumnBlock> id_blocks,
                            std::span<const uint32_t> first_rows, ByteSink& sink) const {
  if (!AreIdsScattered(id_blocks)) return {};
  Buffer<char> directory_bytes;
  ByteWriter directory(directory_bytes);
  RowId previous_id = 0;
  uint64_t previous_end = 0;
  RowId first = 0;
  Buffer<RowId> ids;
  Buffer<uint32_t> blocks;
  for (const RowId last : ChooseRangeEnds(ViewOf(encoded_ids_), first_rows)) {
    if (last < first) continue;
    ids.clear();
    blocks.clear();
    ForEachIdBlock(ViewOf(encoded_ids_), first_rows, [&](uint32_t block, Integers candidates) {
      const size_t start = ids.size();
      ids.resize(start + candidates.size());
      RowId* next = &ids[start];
      for (const RowId id : candidates) {
        *next = id;
        next += id - first <= last - first ? 1 : 0;
      }
      ids.resize(next - ids.data());
      blocks.resize(ids.size());
      FillIntegers(std::span(blocks).subspan(start), block);
    });
    SortByDistinctId(ids, blocks);
    first = last + 1;

    Buffer<char> pages;
    Encoder out(pages, {Codec::kNone});
    Buffer<int64_t> page_blocks;
    for (size_t begin = 0; begin < ids.size(); begin += kIdsPerIndexPage) {
      const size_t size = std::min(kIdsPerIndexPage, ids.size() - begin);
      const size_t start = pages.size();
      page_blocks.resize(size);
      std::copy_n(&blocks[begin], size, page_blocks.data());
      EncodeIntegers({reinterpret_cast<const int64_t*>(&ids[begin]), size}, out);
      EncodeIntegers(page_blocks, out);
      const Chunk page = DescribeChunk(sink.size() + start, ViewOf(pages).substr(start));
      directory.Varint(ids[begin] - previous_id);
      directory.Varint(size);
      WriteChunk(page, previous_end, directory);
      previous_id = ids[begin];
      previous_end = page.end();
    }
    if (!pages.empty()) sink.Append(ViewOf(pages));
  }
  const Chunk chunk = DescribeChunk(sink.size(), ViewOf(directory_bytes));
  sink.Append(ViewOf(directory_bytes));
  return chunk;
}

IdIndex::IdIndex(SegmentFile& file) : file_(file) {
  const Buffer<char> bytes = file.Read(file.footer().id_index);
  Page page{};
  for (ByteReader in(ViewOf(bytes)); in.remaining() > 0;) {
    page.first_id += in.Varint();
    page.size = in.VarintUpTo(kMaxStreamValues);
    page.chunk = ReadChunk(in, page.chunk.end());
    pages_.push_back(page);
  }
}

uint32_t IdIndex::BlockOf(RowId id) {
  const auto after = std::ranges::upper_bound(pages_, id, {}, &Page::first_id);
  if (after == pages_.begin()) return kNoBlock;
  Load(after - pages_.begin() - 1);
  const int64_t* found = std::ranges::lower_bound(ids_, static_cast<int64_t>(id));
  if (found == ids_.end() || static_cast<RowId>(*found) != id) return kNoBlock;
  const uint64_t block = blocks_[found - ids_.begin()];
  CheckIntact(block < file_.blocks(), "The id index names no block.");
  return block;
}

void IdIndex::Check() {
  uint64_t rows = 0;
  for (size_t page = 0; page < pages_.size(); ++page) {
    Load(page);
    CheckIntact(!ids_.empty() && static_cast<RowId>(ids_[0]) == pages_[page].first_id &&
                    std::ranges::is_sorted(ids_),
                "Ids are out of order.");
    rows += ids_.size();
  }
  CheckIntact(pages_.empty() || rows == file_.footer().first_rows.back(), "Rows are miscounted.");
}

size_t IdIndex::MemoryBytes() const {
  return pages_.capacity() * sizeof(Page) +
         (ids_.capacity() + blocks_.capacity()) * sizeof(int64_t);
}

void IdIndex::Load(size_t page) {
  if (loaded_page_ == page) return;
  CheckForCancel();
  loaded_page_.reset();
  const Buffer<char> bytes = file_.Read(pages_[page].chunk);
  ByteReader in(ViewOf(bytes));
  DecodeIntegers(in, pages_[page].size, ids_);
  DecodeIntegers(in, pages_[page].size, blocks_);
  in.ExpectEnd();
  loaded_page_ = page;
}

}  // namespace columnar
