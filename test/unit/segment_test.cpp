#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "base/checksum.h"
#include "base/memory_stream.h"
#include "segment/merger.h"
#include "segment/row_sorter.h"
#include "segment/segment_layout.h"
#include "segment/segment_reader.h"
#include "segment/segment_writer.h"
#include "unit/random_columns.h"
#include "unit/random_documents.h"

namespace columnar::test {
namespace {

const std::vector<ValueKind> kScalarKinds = {ValueKind::kInteger, ValueKind::kFloat32,
                                             ValueKind::kFloat64, ValueKind::kBytes};

RowBatch RandomBatch(Random& random, uint32_t rows, RowId first_id) {
  RowBatch batch;
  batch.ids.resize(rows);
  std::iota(batch.ids.begin(), batch.ids.end(), first_id);
  std::shuffle(batch.ids.begin(), batch.ids.end(), random);
  for (const ValueKind kind : kScalarKinds) {
    batch.columns.push_back(RandomColumn(random, kind, rows));
  }
  return batch;
}

SegmentSpec ScalarSpec(Codec codec = Codec::kZstd) {
  return {.kinds = kScalarKinds, .compression = {codec}, .bloom_columns = {0, 3}, .sort_keys = {}};
}

std::shared_ptr<MemoryStream> WriteSegment(const SegmentSpec& spec,
                                           const std::vector<RowBatch>& blocks) {
  auto stream = std::make_shared<MemoryStream>();
  SegmentWriter writer(spec, *stream);
  for (const RowBatch& block : blocks) writer.Append(block);
  writer.Finish();
  return stream;
}

void ExpectBlock(Random& random, SegmentReader& reader, uint32_t block, const RowBatch& expected) {
  Buffer<RowId> ids;
  reader.ReadRowIds(block, ids);
  ASSERT_TRUE(std::ranges::equal(ids, expected.ids));
  Column values;
  for (uint32_t column = 0; column < reader.columns(); ++column) {
    const Column& original = expected.columns[column];
    reader.ReadColumn(column, block, values);
    ASSERT_EQ(Show(values), Show(original));
    const std::vector<uint16_t> rows = RandomRows(random, original.rows);
    reader.ReadRows(column, block, rows, values);
    ASSERT_EQ(Show(values).size(), original.rows);
    for (const uint16_t row : rows) ASSERT_EQ(Show(values, row), Show(original, row));
    reader.ReadValue(column, block, rows.back(), values);
    ASSERT_EQ(Show(values), std::vector{Show(original, rows.back())});
  }
  const uint32_t row = random() % expected.rows();
  EXPECT_EQ(reader.FindRow(expected.ids[row]), reader.FirstRow(block) + row);
  EXPECT_EQ(reader.BlockOf(reader.FirstRow(block) + row), block);
  if (!expected.columns[3].IsNull(row)) {
    const uint64_t hash = BloomHashOfBytes(expected.columns[3].BytesAt(row));
    EXPECT_TRUE(reader.MayContain(3, block, {&hash, 1}));
  }
}

TEST(Segment, GivesBackWhatWasWrittenOrCopied) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<RowBatch> blocks;
    for (int i = 0; i < 4; ++i) {
      const uint32_t rows = seed == 0 && i == 0 ? kBlockRows : 1 + random() % (8 << (2 * i + 1));
      blocks.push_back(RandomBatch(random, rows, RowId{kBlockRows} * i));
    }
    const SegmentSpec spec = ScalarSpec(static_cast<Codec>((seed + 2) % 3));
    SegmentReader original(WriteSegment(spec, blocks));
    auto copy = std::make_shared<MemoryStream>();
    SegmentWriter writer(spec, *copy);
    ASSERT_TRUE(writer.CanCopyBlocksOf(original));
    for (uint32_t block = 0; block < blocks.size(); ++block) {
      if (block == 2) {
        writer.Append(blocks[block]);
      } else {
        writer.CopyBlock(original, block);
      }
    }
    writer.Finish();
    SegmentReader reader(copy);
    for (uint32_t block = 0; block < blocks.size(); ++block) {
      ExpectBlock(random, reader, block, blocks[block]);
    }
    EXPECT_EQ(reader.FindRow(1 << 30), std::nullopt);
    EXPECT_EQ(reader.Verify(), std::vector<std::string>());
  }
}

TEST(Segment, NoticesEveryFlippedByte) {
  Random random(1);
  std::vector<RowBatch> blocks = {RandomBatch(random, 40, 0), RandomBatch(random, 3, 100)};
  SegmentSpec spec = ScalarSpec();
  spec.kinds.push_back(ValueKind::kJsonb);
  for (RowBatch& block : blocks) block.columns.push_back(RandomDocuments(random, block.rows(), 0));
  const auto stream = WriteSegment(spec, blocks);
  for (size_t at = 0; at < stream->size(); ++at) {
    const char original = stream->bytes()[at];
    stream->bytes()[at] = static_cast<char>(original ^ 1 << at % 8);
    try {
      EXPECT_FALSE(SegmentReader(stream).Verify().empty()) << at;
    } catch (const Error& error) {
      EXPECT_EQ(error.sqlstate(), sqlstate::kDataCorrupted) << at;
    }
    stream->bytes()[at] = original;
  }
}

TEST(Segment, RefusesALaterVersion) {
  const auto stream = WriteSegment(ScalarSpec(), {});
  EXPECT_EQ(SegmentReader(stream).rows(), 0);
  char* end = stream->bytes().end() - sizeof(SegmentTrailer);
  auto trailer = LoadUnaligned<SegmentTrailer>(end);
  trailer.footer_checksum = Checksum({end - trailer.footer_size, end}, ++trailer.version);
  std::memcpy(end, &trailer, sizeof trailer);
  try {
    const SegmentReader reader(stream);
    FAIL();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "columnar segment has format version 2");
  }
}

TEST(Segment, FindsRowsWhateverTheOrderOfTheirIds) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const bool scattered = seed % 2 == 0;
    const RowId gap = seed < 2 ? 1 : seed < 4 ? 3 : RowId{1} << 40;
    std::vector<RowId> ids(10000);
    for (size_t i = 0; i < ids.size(); ++i) ids[i] = 7 + i * gap;
    std::vector<RowId> stored = ids;
    std::shuffle(stored.begin(), scattered ? stored.end() : stored.begin() + 700, random);
    std::vector<RowBatch> blocks(40);
    for (size_t i = 0; i < stored.size(); ++i) blocks[i / 250].ids.push_back(stored[i]);
    SegmentReader reader(WriteSegment({}, blocks));
    EXPECT_EQ(reader.Verify(), std::vector<std::string>());

    std::vector<RowId> sought = {0};
    for (const RowId id : ids) {
      if (random() % (1 + 10 * seed) == 0) sought.insert(sought.end(), {id, id + gap / 2});
    }
    sought.push_back(ids.back() + gap);
    Buffer<uint32_t> positions;
    reader.FindRows(sought, positions);
    for (size_t i = 0; i < sought.size(); ++i) {
      if (std::ranges::binary_search(ids, sought[i])) {
        ASSERT_EQ(stored.at(positions[i]), sought[i]);
      } else {
        ASSERT_EQ(positions[i], SegmentReader::kNoPosition);
      }
      if (i % 17 != 0) continue;
      const uint64_t before = reader.bytes_read();
      ASSERT_EQ(reader.FindRow(sought[i]).value_or(SegmentReader::kNoPosition), positions[i]);
      ASSERT_TRUE(!scattered ||
                  reader.bytes_read() - before < reader.RowIdSummary().stored_bytes / 3);
    }
  }
}

TEST(Segment, IndexesMoreIdsThanItSortsAtOnce) {
  constexpr uint32_t kBlocks = 270;
  auto stream = std::make_shared<MemoryStream>();
  SegmentWriter writer({}, *stream);
  RowBatch block;
  block.ids.resize(kBlockRows);
  for (uint32_t i = 0; i < kBlocks; ++i) {
    RowId* ids = block.ids.data();
    for (uint32_t row = 0; row < kBlockRows; ++row) ids[row] = row * kBlocks + i;
    writer.Append(block);
  }
  writer.Finish();
  SegmentReader reader(stream);
  EXPECT_EQ(reader.Verify(), std::vector<std::string>());
  for (RowId id = 0; id < reader.rows(); id += 9973) {
    ASSERT_EQ(reader.FindRow(id), id % kBlocks * kBlockRows + id / kBlocks);
  }
}

TEST(Segment, WritesAStripeAtATime) {
  auto stream = std::make_shared<MemoryStream>();
  SegmentSpec spec = ScalarSpec(Codec::kNone);
  spec.kinds = {ValueKind::kBytes, ValueKind::kBytes};
  spec.bloom_columns = {1};
  SegmentWriter writer(spec, *stream);
  for (char letter = 'g'; letter < 'l'; ++letter) {
    RowBatch block;
    block.ids.push_back(letter);
    for (const size_t size : {3 << 20, 5}) {
      block.columns.emplace_back().kind = ValueKind::kBytes;
      block.columns.back().AppendBytes(std::string(size, letter));
    }
    writer.Append(block);
  }
  EXPECT_GT(stream->size(), writer.stored_bytes() / 2);
  writer.Finish();
  SegmentReader reader(stream);
  EXPECT_EQ(reader.Verify(), std::vector<std::string>());
  const uint64_t hash = BloomHashOfBytes("jjjjj");
  for (uint32_t block = 0; block < 5; ++block) {
    EXPECT_EQ(reader.MayContain(1, block, {&hash, 1}), block == 3);
  }
}

TEST(BloomFilter, HoldsItsValuesAndFewOthers) {
  Column column;
  for (int64_t value = 0; value < 8000; ++value) column.AppendInteger(value / 2);
  Buffer<char> filter;
  BuildBloomFilter(column, filter);
  EXPECT_LT(filter.size(), 4000 * 2.2);
  int found = 0;
  for (int64_t value = 0; value < 54000; ++value) {
    found += BloomFilterMayContain(ViewOf(filter), BloomHashOfInteger(value)) ? 1 : 0;
    ASSERT_TRUE(value >= 4000 || found == value + 1);
  }
  EXPECT_LT(found, 4000 + 50);
  EXPECT_EQ(BloomHashOfFloat(-0.0), BloomHashOfFloat(0.0));
  EXPECT_EQ(BloomHashOfFloat(NAN), BloomHashOfFloat(-NAN));
}

TEST(Statistics, AreThoseOfTheFirstAndLastRowsInOrder) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const RowBatch batch = RandomBatch(random, 1 + random() % 60, 0);
    SegmentReader reader(WriteSegment(ScalarSpec(), {batch}));
    for (uint32_t i = 0; i < batch.columns.size(); ++i) {
      const Column& column = batch.columns[i];
      const BlockStatistics& statistics = reader.Statistics(i, 0);
      ASSERT_EQ(statistics.null_count, std::ranges::count(column.nulls, 1));
      ASSERT_EQ(statistics.has_bounds, statistics.null_count < column.rows);
      if (!statistics.has_bounds) continue;
      const Buffer<uint32_t> order = SortRows(batch, std::vector{SortKey{i}});
      const uint32_t first = order[0];
      const uint32_t last = order[column.rows - statistics.null_count - 1];
      if (column.kind == ValueKind::kInteger) {
        EXPECT_EQ(statistics.min_integer, column.IntegerAt(first));
        EXPECT_EQ(statistics.max_integer, column.IntegerAt(last));
        __int128 sum = 0;
        for (const int64_t value : column.integers) sum += value;
        EXPECT_TRUE(!statistics.has_sum || statistics.sum == sum);
      } else if (IsFloat(column.kind)) {
        EXPECT_EQ(BloomHashOfFloat(statistics.min_float), BloomHashOfFloat(column.FloatAt(first)));
        EXPECT_EQ(BloomHashOfFloat(statistics.max_float), BloomHashOfFloat(column.FloatAt(last)));
      } else {
        EXPECT_EQ(statistics.min_bytes.view(), column.BytesAt(first).substr(0, 32));
        EXPECT_EQ(statistics.max_bytes.view(), column.BytesAt(last).substr(0, 32));
        EXPECT_EQ(statistics.max_bytes.truncated, column.BytesAt(last).size() > 32);
      }
    }
  }
}

TEST(RowOrder, PutsNanLastAndBothZerosTogether) {
  RowBatch batch;
  batch.columns.emplace_back().kind = ValueKind::kFloat64;
  for (const double value : {-NAN, 0.0F, INFINITY, -0.0F, -1.0F, 0.0F, -INFINITY}) {
    batch.ids.push_back(batch.rows());
    batch.columns[0].AppendFloat(value);
  }
  EXPECT_TRUE(std::ranges::equal(SortRows(batch, std::vector{SortKey{}}),
                                 std::vector<uint32_t>{6, 4, 1, 3, 5, 2, 0}));
}

std::vector<SortKey> RandomKeys(Random& random) {
  std::vector<SortKey> keys(random() % 4);
  for (SortKey& key : keys) {
    key = {static_cast<uint32_t>(random() % 4), random() % 2 == 0, random() % 2 == 0};
  }
  return keys;
}

class SortedRun : public MergeSource {
 public:
  SortedRun(const RowBatch& batch, std::vector<uint32_t> rows, size_t block_rows)
      : batch_(batch), rows_(std::move(rows)), block_rows_(block_rows) {}

  bool NextBlock(RowBatch& block) override {
    const size_t count = std::min(block_rows_, rows_.size() - next_);
    GatherRows(batch_, std::span(rows_).subspan(next_, count), block);
    next_ += count;
    return count > 0;
  }

 private:
  const RowBatch& batch_;
  std::vector<uint32_t> rows_;
  size_t block_rows_;
  size_t next_ = 0;
};

TEST(RowOrder, SortingAndMergingAgreeWithComparison) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const RowBatch batch = RandomBatch(random, seed == 0 ? 9000 : 1 + random() % 300, 5);
    const std::vector<SortKey> keys = RandomKeys(random);
    const Buffer<uint32_t> order = SortRows(batch, keys);
    ASSERT_EQ(order.size(), batch.rows());
    for (size_t i = 1; i < order.size(); ++i) {
      ASSERT_LT(CompareRows(batch, order[i - 1], batch, order[i], keys), 0);
    }

    std::vector<uint32_t> dealt[3];
    size_t run = 0;
    for (const uint32_t row : order) {
      if (random() % (1 + seed) == 0) run = random() % 3;
      dealt[run].push_back(row);
    }
    SortedRun runs[] = {{batch, dealt[0], 7}, {batch, dealt[1], 100}, {batch, dealt[2], 8192}};
    MergeSource* sources[] = {&runs[0], &runs[1], &runs[2]};
    size_t next = 0;
    MergeSorted(sources, keys, [&](const RowBatch& block) {
      ASSERT_LE(block.rows(), kBlockRows);
      for (uint32_t row = 0; row < block.rows(); ++row, ++next) {
        ASSERT_EQ(block.ids[row], batch.ids[order[next]]);
        for (size_t i = 0; i < block.columns.size(); ++i) {
          ASSERT_EQ(Show(block.columns[i], row), Show(batch.columns[i], order[next]));
        }
      }
    });
    EXPECT_EQ(next, order.size());
  }
}

TEST(RowOrder, WideRowsMakeShortBlocks) {
  RowBatch batch;
  batch.columns.emplace_back().kind = ValueKind::kBytes;
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < 7; ++row) {
    rows.push_back(row);
    batch.ids.push_back(row);
    batch.columns[0].AppendBytes(std::string(kBlockBytes * 2 / 5, 'x'));
  }
  EXPECT_EQ(RowsInNextBlock(batch, rows), 3);
  SortedRun run(batch, rows, 2);
  MergeSource* source = &run;
  std::vector<uint32_t> sizes;
  MergeSorted({&source, 1}, {}, [&](const RowBatch& block) { sizes.push_back(block.rows()); });
  EXPECT_EQ(sizes, (std::vector<uint32_t>{3, 3, 1}));
}

}  // namespace
}  // namespace columnar::test
