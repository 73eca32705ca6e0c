#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "pack/arrangement.h"
#include "pack/repacking.h"
#include "unit/random_packs.h"

namespace columnar::test {
namespace {

TEST(Pack, EveryFormComesBackBitForBit) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const uint32_t rows = seed == 0 ? kMostPackRows : 1 + random() % 500;
    const std::vector<Column> columns = RandomPackColumns(random, rows);
    const Buffer<char> bytes = PackOf(columns);
    PackReader reader(ViewOf(bytes), kEveryPackForm);
    ASSERT_TRUE(std::ranges::equal(reader.times(), columns[0].integers));
    const std::vector<uint16_t> some = RandomRows(random, rows);
    for (size_t place = columns.size(); place-- > 0;) {
      Column read;
      reader.Read(place, Wanted::All(), read);
      ASSERT_EQ(Show(read), Show(columns[place])) << place;
      reader.Read(place, Wanted(some), read);
      ASSERT_EQ(read.rows, some.size());
      for (uint32_t row = 0; row < read.rows; ++row)
        ASSERT_EQ(Show(read, row), Show(columns[place], some[row])) << place;
    }
  }
}

TEST(Pack, AColumnThatFollowsFromOthersTakesNoSpace) {
  Random random(1);
  std::vector<Column> columns(4);
  for (int64_t row = 0; row < 4000; ++row) {
    const auto count = static_cast<int64_t>(1 + random() % 4);
    const auto value = static_cast<int64_t>(random() % 60000);
    columns[0].AppendInteger(count);
    columns[1].AppendInteger(value);
    columns[2].AppendInteger(value + 7);
    columns[3].AppendInteger(value * count);
  }
  const auto size_of_first = [&](size_t count) {
    Buffer<char> bytes;
    const std::vector forms(count, PackForm::kIntegers);
    EncodePack({Buffer<int64_t>(4000, 0), forms, columns, 0, 0}, bytes);
    return bytes.size();
  };
  EXPECT_LT(size_of_first(4), size_of_first(2) + 30);
}

TEST(Arrangement, AWindowHoldsWholeSeriesOfItsTimes) {
  constexpr int64_t kSeries = 100;
  Buffer<int64_t> times;
  std::vector<Column> columns(1);
  for (int64_t row = 0; row < kSeries * 300; ++row) {
    times.push_back(row / kSeries);
    columns[0].AppendInteger(row % kSeries);
  }
  const size_t keys[] = {0};
  std::vector<std::array<int64_t, 4>> bounds;
  for (const Buffer<uint32_t>& rows : ArrangeStates({times, columns, keys, {}})) {
    bounds.push_back({times[rows[0]], times[rows.back()], columns[0].integers[rows[0]],
                      columns[0].integers[rows.back()]});
  }
  const decltype(bounds) expected = {
      {0, 127, 0, 49}, {0, 127, 50, 99}, {128, 185, 0, 33}, {186, 243, 33, 66}, {244, 299, 66, 99}};
  EXPECT_EQ(bounds, expected);
}

constexpr RepackingRules kWorkersRules = {1, 256, false, false};

TEST(Repacking, AStateIsRewrittenOnlyAFewTimes) {
  for (const int64_t series : {1, 20, 1000, 50000}) {
    std::vector<Stretch> stored;
    int64_t written = 0;
    constexpr int64_t kBuckets = 2000;
    for (int64_t time = 0; time < kBuckets; ++time) {
      stored.push_back({time, time, 0, series});
      for (const Stretch& chosen : ChooseRepacking(stored, kWorkersRules)) {
        std::erase_if(stored, [&](const Stretch& old) {
          return old.from >= chosen.from && old.to <= chosen.to;
        });
        stored.push_back({chosen.from, chosen.to, chosen.settled + chosen.loose});
        written += chosen.settled + chosen.loose;
      }
    }
    EXPECT_LE(written, 9 * series * kBuckets) << series;
    const auto windows = std::ranges::count(stored, 0, &Stretch::loose);
    EXPECT_LE(windows, 8 + series * kBuckets / kWindowStates) << series;
    EXPECT_THAT(ChooseRepacking(stored, kWorkersRules), testing::IsEmpty()) << series;
  }
}

TEST(Repacking, AFewLateStatesWaitUnlessAskedFor) {
  const std::vector<Stretch> stored = {{0, 199, 20000}, {5, 5, 0, 3, true}};
  EXPECT_THAT(ChooseRepacking(stored, kWorkersRules), testing::IsEmpty());
  EXPECT_THAT(ChooseRepacking(stored, {1, 256, true, false}), testing::SizeIs(1));
  EXPECT_THAT(ChooseRepacking({stored[0], {5, 5, 0, 700}}, kWorkersRules), testing::SizeIs(1));
}

}  // namespace
}  // namespace columnar::test
