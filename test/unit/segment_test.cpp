#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "base/memory_stream.h"
#include "segment/merger.h"
#include "segment/row_sorter.h"
#include "segment/segment_reader.h"
#include "segment/segment_writer.h"
#include "unit/random_columns.h"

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

}  // namespace
}  // namespace columnar::test
