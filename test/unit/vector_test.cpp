// Each kernel against a row-by-row definition, at every instruction set.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.h"
#include "column_batch.h"
#include "engine/aggregates/number_states.h"
#include "engine/aggregates/state_aggregate.h"
#include "random_columns.h"
#include "vector/kernels/compare.h"
#include "vector/kernels/leaves.h"
#include "vector/kernels/like.h"
#include "vector/kernels/number_text.h"
#include "vector/kernels/regex/required_literal.h"
#include "vector/kernels/step_function.h"
#include "vector/ranking.h"

namespace columnar::test {
namespace {

using RowList = std::vector<uint16_t>;

class VectorKernels : public testing::TestWithParam<simd::Level> {
 protected:
  static constexpr int kRounds = 60;

  void SetUp() override { simd::CapLevel(GetParam()); }
  void TearDown() override { simd::CapLevel(simd::Level::kAvx512); }

  uint32_t Size() { return 1 + random_() % 700; }
  ValueKind Kind() { return static_cast<ValueKind>(random_() % 4); }

  // All, nearly all, or few.
  Selection SomeRows(uint32_t rows) {
    Selection chosen;
    Assign(RandomRows(random_, rows), chosen);
    if (random_() % 3 == 0) return chosen;
    Selection rest;
    SelectAll(rows, rest);
    if (chosen.size() < rows) RemoveRows(chosen, rest);
    return rest;
  }

  // As a dictionary with runs of equal rows, or as it is.
  Column MaybeRepeated(Column column) {
    if (random_() % 2 == 0) return column;
    Buffer<uint16_t> codes(column.rows);
    const uint32_t run = 1 + random_() % 60;
    Column entries;
    entries.Reset(column.kind);
    const uint32_t count = 1 + std::min<uint32_t>((column.rows - 1) / run, 4);
    for (uint32_t row = 0; row < count; ++row) entries.AppendFrom(column, row);
    for (uint32_t row = 0; row < column.rows; ++row) codes[row] = row / run % count;
    SpreadEntries(codes, entries);
    return entries;
  }

  Random random_{7};
};

int CompareRows(const Column& left, uint32_t a, const Column& right, uint32_t b) {
  if (IsBytes(left.kind)) return CompareValues(left.BytesAt(a), right.BytesAt(b));
  if (IsFloat(left.kind)) return CompareValues(left.FloatAt(a), right.FloatAt(b));
  return CompareValues(left.IntegerAt(a), right.IntegerAt(b));
}

TEST_P(VectorKernels, ComparisonsSelectAndJudgeAsRowsDo) {
  for (int round = 0; round < kRounds * 3; ++round) {
    const Column flat = RandomColumn(random_, Kind(), Size());
    Column constant;
    constant.Reset(flat.kind);
    constant.AppendFrom(flat, random_() % flat.rows);
    if (constant.IsNull(0)) continue;
    ColumnBatch batch({MaybeRepeated(flat)});
    const Column& column = batch.Read(0);
    const int comparison = static_cast<int>(random_() % 6);
    const PredicatePtr test =
        MakeConstantComparison(MakeColumnInput(0), static_cast<Comparison>(comparison), constant);
    for (const bool wanted : {true, false}) {
      Selection rows = SomeRows(column.rows);
      RowList expected;
      for (const uint16_t row : rows) {
        const int order = CompareRows(column, row, constant, 0);
        const bool holds[] = {order<0, order <= 0, order == 0, order != 0, order >= 0, order> 0};
        if (!column.IsNull(row) && holds[comparison] == wanted) expected.push_back(row);
      }
      test->Select(batch, wanted, rows);
      ASSERT_EQ(RowList(rows.begin(), rows.end()), expected);
      const Outcomes outcomes = test->Judge(batch);
      ASSERT_TRUE(expected.empty() || (wanted ? outcomes.may_be_true : outcomes.may_be_false));
    }
  }
}

TEST_P(VectorKernels, GroupsSumTheirRows) {
  for (int round = 0; round < kRounds; ++round) {
    const uint32_t size = Size();
    const Column first = MaybeRepeated(
        RandomColumn(random_, random_() % 2 == 0 ? ValueKind::kBytes : ValueKind::kInteger, size));
    const Column second = MaybeRepeated(RandomColumn(random_, ValueKind::kInteger, size));
    const Column values = RandomColumn(random_, ValueKind::kInteger, size);
    const Selection rows = SomeRows(size);
    std::map<std::string, __int128> expected;
    for (const uint16_t row : rows) {
      expected[Show(first, row) + "," + Show(second, row)] +=
          values.IsNull(row) ? 0 : values.IntegerAt(row);
    }
    KeyTable table({first.kind, second.kind});
    Grouper grouper;
    const GroupedRows grouped = grouper.Group(std::array{&first, &second}, rows, table);
    StateAccumulator<IntegerSum> accumulator({});
    accumulator.Grow(table.size());
    ColumnBatch batch({values});
    accumulator.Add(batch, FirstInputs(1), grouped);
    Column sums;
    sums.Reset(ValueKind::kBytes);
    accumulator.Finish(0, table.size(), IntegerSum::kAsNumeric, sums);
    ASSERT_EQ(table.size(), expected.size());
    for (GroupId group = 0; group < table.size(); ++group) {
      const std::string key = Show(table.key(0), group) + "," + Show(table.key(1), group);
      const Decimal sum = sums.IsNull(group)
                              ? Decimal()
                              : ToDecimal(NumericView(sums.BytesAt(group))).value_or(Decimal());
      ASSERT_TRUE(sum.value == expected.at(key)) << key;
    }
  }
}

class Thousands final : public StepFunction {
 public:
  Step StepOf(int64_t argument) override { return FixedStepOf(argument, 0, 1000); }
  void Compute(const Column& arguments, Column& results) override {
    results = arguments;
    for (int64_t& value : results.integers) value = StepOf(value).first;
  }
};

TEST_P(VectorKernels, StepsGiveEachRowItsOwn) {
  for (int round = 0; round < kRounds; ++round) {
    ColumnBatch batch({RandomColumn(random_, ValueKind::kInteger, Size())});
    const Column& arguments = batch.Read(0);
    const Selection rows = SomeRows(batch.rows());
    const ExpressionPtr steps = MakeSteps(MakeColumnInput(0), std::make_unique<Thousands>());
    const Column& results = steps->Evaluate(batch, rows);
    for (const uint16_t row : rows) {
      ASSERT_EQ(results.IsNull(row), arguments.IsNull(row));
      if (arguments.IsNull(row)) continue;
      ASSERT_EQ(results.IntegerAt(row), Thousands().StepOf(arguments.IntegerAt(row)).first);
    }
  }
}

bool LikeByRecursion(std::string_view text, std::string_view pattern) {
  if (pattern.empty()) return text.empty();
  if (pattern[0] == '%' && LikeByRecursion(text, pattern.substr(1))) return true;
  if (text.empty()) return false;
  if (pattern[0] == '%') return LikeByRecursion(text.substr(1), pattern);
  return (pattern[0] == '_' || pattern[0] == text[0]) &&
         LikeByRecursion(text.substr(1), pattern.substr(1));
}

TEST_P(VectorKernels, LikeFindsNoMatchAcrossValues) {
  for (int round = 0; round < kRounds; ++round) {
    Column text;
    text.Reset(ValueKind::kBytes);
    while (text.rows < 100) text.AppendBytes(RandomText(random_, "ab", random_() % 8));
    ColumnBatch batch({MaybeRepeated(text)});
    const std::string pattern = RandomText(random_, "aab%%_", random_() % 7);
    const std::optional<LikePattern> parsed = LikePattern::Parse(pattern, {});
    if (!parsed) FAIL() << pattern;
    const bool wanted = random_() % 2 == 0;
    Selection rows = SomeRows(text.rows);
    RowList expected;
    std::ranges::copy_if(rows, std::back_inserter(expected), [&](uint16_t row) {
      return LikeByRecursion(batch.Read(0).BytesAt(row), pattern) == wanted;
    });
    MakeLike(MakeColumnInput(0), *parsed)->Select(batch, wanted, rows);
    ASSERT_EQ(RowList(rows.begin(), rows.end()), expected) << pattern;
  }
}

TEST_P(VectorKernels, RanksFollowTheOrderAndZonesBoundThem) {
  for (int round = 0; round < kRounds; ++round) {
    ColumnBatch batch({RandomColumn(random_, Kind(), Size())});
    const Column& column = batch.Read(0);
    const bool descending = random_() % 2 == 0;
    const Ranking ranking(column.kind, descending, random_() % 2 == 0);
    Selection rows;
    SelectAll(column.rows, rows);
    Buffer<int64_t> ranks;
    ASSERT_GE(ranking.Rank(column, rows, ranks), ranking.LeastIn(batch.ZoneOf(0)));
    for (uint32_t row = 1; row < column.rows; ++row) {
      if (column.IsNull(row) || column.IsNull(row - 1) || ranks[row] == ranks[row - 1]) continue;
      const int order = CompareRows(column, row - 1, column, row) * (descending ? -1 : 1);
      ASSERT_TRUE(ranks[row - 1] < ranks[row] ? order < 0 : order > 0);
    }
  }
}

TEST_P(VectorKernels, BitsBecomeRows) {
  for (int round = 0; round < kRounds; ++round) {
    const uint32_t size = Size();
    const uint32_t first_bit = random_() % 130;
    const Selection expected = SomeRows(size);
    std::vector<uint64_t> words((first_bit + size + 63) / 64);
    for (const uint16_t row : expected) {
      words[(first_bit + row) / 64] |= uint64_t{1} << (first_bit + row) % 64;
    }
    Selection rows;
    SelectBits(words.data(), first_bit, size, rows);
    ASSERT_TRUE(std::ranges::equal(rows, expected));
  }
}

INSTANTIATE_TEST_SUITE_P(Levels, VectorKernels,
                         testing::Values(simd::Level::kScalar, simd::Level::kSse4,
                                         simd::Level::kAvx2, simd::Level::kAvx512));

TEST(RequiredLiterals, AreOnlyWhatEveryMatchHolds) {
  const std::pair<const char*, const char*> cases[] = {{"connection.*refused", "connection"},
                                                       {"colou?red", "colo"},
                                                       {"ab{0,2}cd", "cd"},
                                                       {"a(long|other)bc", "bc"},
                                                       {"long|other", "long|other"},
                                                       {"long|", ""},
                                                       {"a.bc|\\d+e", "bc|e"},
                                                       {"1\\.1\\d+", "1.1"},
                                                       {"[]long]ab", "ab"},
                                                       {"[^]|]ab+c", "ab"},
                                                       {"[[:alpha:]]ab", ""},
                                                       {"(?i)error", ""},
                                                       {"***=a.b", ""},
                                                       {"\\x41bc", ""},
                                                       {"(optional)?ab", "ab"},
                                                       {"zürich*", "ric"},
                                                       {"ab\\", ""}};
  for (const auto& [pattern, expected] : cases) {
    std::string found;
    for (const std::string& literal : RequiredLiterals(pattern)) {
      found += (found.empty() ? "" : "|") + literal;
    }
    EXPECT_EQ(found, expected) << pattern;
  }
}

TEST(NumberText, RoundsFloatsAsPrintfDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    // Few bits make exact halves, and neighbours of powers of ten carry into another digit.
    const double value = i % 4 == 0 ? std::pow(10, i / 4 % 22 - 7) *
                                          (1 - std::ldexp(1, -static_cast<int>(random() % 60) - 1))
                                    : std::ldexp(random() >> (11 + random() % 50),
                                                 static_cast<int>(random() % 80) - 70);
    for (const int digits : {6, 15}) {
      const std::optional<Decimal> found = number_text::RoundedToDigits(-value, digits);
      ASSERT_TRUE(found || value < 1e-7 || value > std::pow(10, digits) - 1) << value;
      if (!found) continue;
      const Decimal right =
          number_text::ParseDecimal(Format("%.*g", digits, -value)).value_or(Decimal{0, -1});
      ASSERT_TRUE(found->value == right.value && found->scale == right.scale) << value;
    }
  }
}

}  // namespace
}  // namespace columnar::test
