#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "encoding/bit_packed.h"
#include "encoding/column_encoding.h"
#include "unit/encoding_samples.h"

namespace columnar::test {
namespace {

struct Encoded {
  explicit Encoded(const Column& column, Compression compression = {}) {
    Encoder out(bytes, compression);
    EncodeColumn(column, out);
    encodings = EncodingNames(out.used());
  }

  Buffer<char> bytes;
  std::vector<std::string> encodings;
};

Column Decoded(const Buffer<char>& bytes, const Column& like, Wanted wanted = Wanted::All()) {
  ByteReader in(ViewOf(bytes), 1 << 22);
  Column out;
  DecodeColumn(in, like.kind, like.rows, wanted, out);
  in.ExpectEnd();
  return out;
}

void ExpectRoundTrip(Random& random, const Column& column, const Encoded& encoded) {
  ASSERT_EQ(Show(Decoded(encoded.bytes, column)), Show(column));
  const std::vector<uint16_t> rows = RandomRows(random, column.rows);
  const Column some = Decoded(encoded.bytes, column, Wanted(rows));
  ASSERT_EQ(some.rows, rows.size());
  for (uint32_t i = 0; i < some.rows; ++i) ASSERT_EQ(Show(some, i), Show(column, rows[i]));
}

int SeedCount(int usual) {
  const char* seeds = std::getenv("COLUMNAR_SEEDS");
  return seeds == nullptr ? usual : usual * std::atoi(seeds);
}

class EachEncoding : public testing::TestWithParam<size_t> {
 protected:
  const EncodingSample& sample_ = kEncodingSamples[GetParam()];
};

TEST_P(EachEncoding, IsChosenForItsDataAndIsSmall) {
  Random random(1);
  const Column column = sample_.Make(random, 8192);
  const Encoded encoded(column);
  EXPECT_THAT(encoded.encodings, testing::Contains(sample_.encoding));
  EXPECT_LE(static_cast<double>(encoded.bytes.size()) * 8 / column.rows, sample_.max_bits);
  ExpectRoundTrip(random, column, encoded);
}

TEST_P(EachEncoding, RoundTripsWithEveryInstructionSet) {
  Random random(2);
  const Column column = sample_.Make(random, 1100);
  const Encoded encoded(column);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_EQ(ViewOf(Encoded(column).bytes), ViewOf(encoded.bytes));
    ExpectRoundTrip(random, column, encoded);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(EachEncoding, SurvivesDamage) {
  Random random(3);
  const Column column = sample_.Make(random, 600);
  const Encoded encoded(column, {Codec::kNone});
  for (int trial = 0; trial < SeedCount(40); ++trial) {
    Buffer<char> bytes = encoded.bytes;
    bytes[random() % std::min<size_t>(bytes.size(), 4 << trial % 12)] = static_cast<char>(random());
    const bool cut = trial % 8 == 0;
    if (cut) bytes.resize(random() % bytes.size());
    try {
      EXPECT_EQ(Decoded(bytes, column).rows, column.rows);
    } catch (const Error& error) {
      EXPECT_EQ(error.sqlstate(), sqlstate::kDataCorrupted);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Encoding, EachEncoding,
                         testing::Range(size_t{0}, std::size(kEncodingSamples)),
                         [](const auto& info) { return kEncodingSamples[info.param].name; });

TEST(Encoding, RoundTripsRandomColumnsUnderEveryCodec) {
  constexpr Compression kCompressions[] = {
      {Codec::kNone}, {Codec::kLz4}, {Codec::kLz4, 4}, {Codec::kZstd}, {Codec::kZstd, 5}};
  for (int seed = 0; seed < SeedCount(400); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto kind = static_cast<ValueKind>(std::min(seed % 6, 3));
    const Column column = RandomColumn(random, kind, 1 + random() % (2 << random() % 12));
    ExpectRoundTrip(random, column, Encoded(column, kCompressions[seed % 5]));
  }
}

TEST(Encoding, PacksEveryWidth) {
  Random random(1);
  for (int width = 1; width <= 64; ++width) {
    std::vector<int64_t> values(kPackGroupValues + random() % 100);
    for (int64_t& value : values) value = Advance(-3, random() >> (64 - width));
    Buffer<char> bytes;
    Encoder out(bytes, {});
    EncodeBitPacked(values, SummarizeIntegers(values), {-3, width}, out);
    EXPECT_EQ(bytes.size(), 4 + (values.size() * width + 7) / 8);
    ByteReader in(ViewOf(bytes));
    std::vector<int64_t> decoded(values.size());
    DecodeIntegers<int64_t>(in, decoded);
    ASSERT_EQ(decoded, values) << width;
  }
}

TEST(Encoding, ReadsLongStringsAcrossFrames) {
  Random random(1);
  Column column;
  column.kind = ValueKind::kBytes;
  for (const size_t size : {100000, 0, 31072, 1, 300000, 5}) {
    column.AppendBytes(RandomText(random, "xy", 1) + std::string(size, static_cast<char>(size)));
  }
  for (const Codec codec : {Codec::kNone, Codec::kLz4, Codec::kZstd}) {
    ExpectRoundTrip(random, column, Encoded(column, {codec}));
  }
}

TEST(Encoding, KeepsTheSpellingOfNumbers) {
  const std::vector<std::string> lists[] = {{"0", "7", "99999999", "100000000"},
                                            {"007", "070", "1234"},
                                            {"7", "07"},
                                            {"9999999999999999999", "0"},
                                            {"18446744073709551616"},
                                            {"-1", "+1"},
                                            {"000000000001", "999999999999"},
                                            {"1", ""},
                                            {"1:", "1/"},
                                            {"12345678\xB0"}};
  Random random(1);
  for (const auto& list : lists) {
    Column column;
    column.kind = ValueKind::kBytes;
    for (const std::string& text : list) column.AppendBytes(text);
    ExpectRoundTrip(random, column, Encoded(column));
  }
}

TEST(Encoding, SearchingPatternsMissesNoRow) {
  Random random(1);
  Column column;
  column.kind = ValueKind::kBytes;
  while (column.rows < 1500) {
    if (random() % 9 == 0) column.AppendNull();
    column.AppendBytes(RandomLogLine(random));
    column.AppendBytes("disk sda" + std::to_string(random() % 90) + "ms of x" +
                       RandomText(random, "q7", 2) + "y");
  }
  const Encoded encoded(column);
  const auto search = [&](std::string_view needle) {
    ByteReader in(ViewOf(encoded.bytes));
    Buffer<uint16_t> rows;
    EXPECT_TRUE(SearchColumn(in, column.rows, {needle}, rows));
    return rows;
  };
  EXPECT_EQ(search("nowhere").size(), 0);
  EXPECT_LT(search("GET /cart").size(), column.rows / 4);
  for (int trial = 0; trial < SeedCount(200); ++trial) {
    const std::string_view line = column.BytesAt(random() % column.rows);
    const std::string_view tail = line.substr(random() % (line.size() + 1));
    const std::string_view needle = tail.substr(0, random() % 12);
    const Buffer<uint16_t> rows = search(needle);
    const uint16_t* next = rows.begin();
    for (uint32_t row = 0; row < column.rows; ++row) {
      if (next != rows.end() && *next == row) {
        ++next;
      } else if (!column.IsNull(row) &&
                 column.BytesAt(row).find(needle) != std::string_view::npos) {
        FAIL() << needle << " in " << column.BytesAt(row);
      }
    }
  }
}

}  // namespace
}  // namespace columnar::test
