// Segments that release 1 wrote, with every encoding. Each later release must read the same rows
// from them, so neither the files nor the digests may ever change.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

#include "base/checksum.h"
#include "base/memory_stream.h"
#include "segment/segment_reader.h"
#include "unit/random_columns.h"

namespace columnar::test {
namespace {

uint64_t DigestOfStoredSegment(const std::string& name, std::set<std::string>& encodings) {
  std::ostringstream contents;
  contents << std::ifstream("test/unit/version_1/" + name, std::ios::binary).rdbuf();
  const auto stream = std::make_shared<MemoryStream>();
  stream->Append(contents.str());
  SegmentReader reader(stream);
  EXPECT_THAT(reader.Verify(), testing::IsEmpty());

  uint64_t digest = 0;
  Column values;
  Buffer<RowId> ids;
  for (uint32_t block = 0; block < reader.blocks(); ++block) {
    for (uint32_t column = 0; column < reader.columns(); ++column) {
      reader.ReadColumn(column, block, values);
      for (const std::string& value : Show(values)) digest = StableHash(value, digest);
      for (const std::string& encoding : reader.Summary(column).encodings)
        encodings.insert(encoding);
      if (values.IsNull(0)) continue;
      const uint64_t hash = IsBytes(values.kind)   ? BloomHashOfBytes(values.BytesAt(0))
                            : IsFloat(values.kind) ? BloomHashOfFloat(values.FloatAt(0))
                                                   : BloomHashOfInteger(values.IntegerAt(0));
      EXPECT_TRUE(reader.MayContain(column, block, {&hash, 1}));
    }
    reader.ReadRowIds(block, ids);
    for (const RowId id : ids) digest = StableHash(std::to_string(id), digest);
    EXPECT_EQ(reader.FindRow(ids[1]), reader.FirstRow(block) + 1);
  }
  return digest;
}

TEST(SegmentVersion1, StillReadsTheSame) {
  std::set<std::string> encodings;
  EXPECT_EQ(DigestOfStoredSegment("zstd.segment", encodings), 0x4635B0F26F1F7FCB);
  EXPECT_EQ(DigestOfStoredSegment("lz4.segment", encodings), 0x58D9B483E864B569);
  EXPECT_EQ(encodings.size(), 16);
}

}  // namespace
}  // namespace columnar::test
