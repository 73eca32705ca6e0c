#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "base/memory_stream.h"
#include "text/matcher.h"
#include "text/part/part_builder.h"
#include "text/search/like_query.h"
#include "text/search/part_search.h"
#include "text/search/value_search.h"
#include "unit/random_lines.h"

namespace columnar {
namespace {

constexpr uint64_t kPartSeed = 7;

// Most follow a few templates, as logs do.
Column RandomLines(std::mt19937& random, int rows) {
  std::vector<std::string> templates(6);
  for (std::string& text : templates)
    text = test::RandomLine(random, 4) + " {} " + test::RandomLine(random, 2) + " {}";
  Column lines;
  lines.Reset(ValueKind::kBytes);
  for (int row = 0; row < rows; ++row) {
    const size_t choice = random() % 8;
    std::string line = choice < templates.size() ? templates[choice] : test::RandomLine(random, 8);
    for (size_t at = 0; (at = line.find("{}")) != std::string::npos;) {
      line.replace(at, 2,
                   choice == 0  ? std::to_string(200 + random() % 2)
                   : choice < 3 ? "10.0." + std::to_string(random() % 200)
                                : test::RandomNumber(random));
    }
    random() % 20 == 0 ? lines.AppendNull() : lines.AppendBytes(line);
  }
  return lines;
}

std::string RandomStretch(std::mt19937& random, const Column& lines) {
  const std::string_view line = lines.BytesAt(random() % lines.rows);
  std::vector<size_t> starts = {line.size()};
  for (size_t at = 0; at < line.size(); NextCharacter(line, at)) {
    if (at == 0 || line[at - 1] == ' ' || line[at] == ' ' || random() % 8 == 0)
      starts.push_back(at);
  }
  const auto [begin, end] =
      std::minmax({starts[random() % starts.size()], starts[random() % starts.size()]});
  return std::string(line.substr(begin, end - begin));
}

std::shared_ptr<MemoryStream> PartOf(const PartSpec& spec, const Column& values,
                                     size_t memory_bytes = PartBuilder::kDefaultMemoryBytes) {
  auto stream = std::make_shared<MemoryStream>();
  PartBuilder builder(spec, *stream, kPartSeed, memory_bytes);
  builder.Append(values);
  builder.Finish();
  return stream;
}

// No passing row may be left out, and an exact answer has no other. Returns whether it was exact.
template <typename Predicate>
bool ExpectFinds(PartReader& part, RunSearch& search, const Column& values, Predicate passes) {
  bool all_exact = true;
  for (const bool negated : {false, true}) {
    PartSearch part_search(part, search, negated);
    RowSet found;
    for (uint32_t first = 0; first < values.rows; first += found.size()) {
      const bool exact = part_search.Select(first, std::min(333U, values.rows - first), found);
      all_exact &= exact;
      for (uint32_t i = 0; i < found.size(); ++i) {
        const bool expected = !values.IsNull(first + i) && passes(first + i) != negated;
        if (found.Contains(i) != expected && (expected || exact)) {
          ADD_FAILURE() << "row " << first + i << (negated ? ", negated" : "");
          return false;
        }
      }
    }
  }
  return all_exact;
}

const std::vector<PartSpec> kTokenSpecs = {{Analysis()},
                                           {Analysis(Parser::kUnicode, false, "the", "_")},
                                           {Analysis(Parser::kEnglish), false},
                                           {Analysis(Parser::kChinese)},
                                           {Analysis("log_v1", true, "", "")}};

void ExpectFindsMatches(PartReader& part, const PartSpec& spec, const Column& lines,
                        std::mt19937& random, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    const MatchKind kind = kAllMatchKinds[round % kAllMatchKinds.size()];
    std::string text = RandomStretch(random, lines);
    if (kind == MatchKind::kPhrase) text += std::array{"", "", " ~2", " ~1+"}[random() % 4];
    if (kind == MatchKind::kSearch)
      text += std::array{" -disk", " OR 7*", " -(201 OR net)", " -10.0.7"}[random() % 4];
    if (kind == MatchKind::kRegexp)
      text = std::array{"^net", "^10\\.0", "d1", "k$", "^a.$", "ラー", "^id7"}[random() % 7];
    const BoundQuery query = {kind, spec.analysis.value_or(Analysis()), text};
    SCOPED_TRACE(query.Serialize());
    Matcher matcher(query);
    TokenSearch tokens(CompileQuery(query));
    WholeTextSearch wholes(CompileQuery(query));
    ExpectFinds(part, spec.HasWholeValues() ? static_cast<RunSearch&>(wholes) : tokens, lines,
                [&](uint32_t row) { return matcher.Matches(lines.BytesAt(row)); });
  }
}

TEST(IndexPart, MatchesWhatTokenizingMatches) {
  std::mt19937 random(test::SearchSeed() + 1);
  std::vector<PartSpec> specs = kTokenSpecs;
  specs.push_back({Analysis(Parser::kNone)});
  for (const PartSpec& spec : specs) {
    const Column lines = RandomLines(random, 1200);
    PartReader part(PartOf(spec, lines, 200'000), kPartSeed);
    ASSERT_GT(part.runs(), 1U);
    part.Verify();
    ExpectFindsMatches(part, spec, lines, random, 36);
  }
}

// Only a long run has steady numbers, exact rows of variables and a filter.
TEST(IndexPart, MatchesInALongRun) {
  std::mt19937 random(test::SearchSeed() + 5);
  const Column lines = RandomLines(random, 33'000);
  PartReader part(PartOf({Analysis()}, lines), kPartSeed);
  part.Verify();
  ExpectFindsMatches(part, {Analysis()}, lines, random, 12);
}

TEST(IndexPart, IsSureOfWordsAndNarrowsIds) {
  std::mt19937_64 random(6);
  Column lines;
  lines.Reset(ValueKind::kBytes);
  while (lines.rows < 40'000) {
    lines.AppendBytes(Format("GET /%s status %d took %u ms trace %016zx",
                             lines.rows % 3 == 0 ? "cart" : "home",
                             lines.rows % 100 == 0 ? 500 : 200,
                             static_cast<unsigned>(random() % 900), size_t{random()}));
  }
  const auto stream = PartOf({Analysis()}, lines);
  EXPECT_LT(stream->size(), lines.rows * 8U) << "the ids alone have eight bytes each";
  PartReader part(stream, kPartSeed);
  const auto find = [&](std::string_view box) {
    return TokenSearch(CompileQuery({MatchKind::kSearch, Analysis(), box})).Find(part.Run(0));
  };
  const Hits failed_carts = find("\"cart status 500\" -home");
  EXPECT_EQ(failed_carts.CountSure(), 134U);
  EXPECT_EQ(failed_carts.CountUnsure(), 0U);
  const std::string_view line = lines.BytesAt(777);
  const Hits id = find(line.substr(line.rfind(' ')));
  EXPECT_TRUE(id.MayPass(777));
  EXPECT_EQ(id.CountUnsure(), part::kGranuleRows);
}

TEST(IndexPart, NarrowsLike) {
  std::mt19937 random(test::SearchSeed() + 2);
  for (const PartSpec& spec : kTokenSpecs) {
    const Analysis analysis = spec.analysis.value_or(Analysis());
    const Column lines = RandomLines(random, 1000);
    PartReader part(PartOf(spec, lines), kPartSeed);
    for (int round = 0; round < 60; ++round) {
      const std::string text = round == 0 ? "etwor" : RandomStretch(random, lines);
      SCOPED_TRACE(analysis.ToString() + ": " + text);
      std::string pattern = "%";
      for (const char c : text)
        pattern.append(c == '%' || c == '_' || c == '\\' ? "\\" : "").push_back(c);
      const std::optional<LikeQuery> like = QueryForLike(pattern + '%', LikeCase::kKept, analysis);
      EXPECT_TRUE(like || round > 0);
      if (!like) continue;
      TokenSearch search(like->query, like->caveats);
      ExpectFinds(part, search, lines, [&](uint32_t row) {
        return lines.BytesAt(row).find(text) != std::string_view::npos;
      });
    }
  }
}

TEST(IndexPart, NumbersSortAsTerms) {
  std::mt19937 random(3);
  Column numbers;
  numbers.Reset(ValueKind::kFloat64);
  for (const double special : {0.0, -0.0, HUGE_VAL, -HUGE_VAL}) numbers.AppendFloat(special);
  while (numbers.rows < 3000) numbers.AppendFloat(static_cast<int>(random() % 4000 - 2000) / 8.0);
  PartReader part(PartOf({}, numbers), kPartSeed);
  ValueTermMaker terms(std::nullopt);
  for (uint32_t bound = 0; bound < 12; ++bound) {
    RangeSearch search({{std::string(terms.TermOf(numbers, bound)), std::nullopt}});
    EXPECT_TRUE(ExpectFinds(part, search, numbers, [&](uint32_t row) {
      return numbers.FloatAt(row) >= numbers.FloatAt(bound);
    }));
  }
}

TEST(IndexPart, LeavesHugeValuesToTheScan) {
  Column lines;
  lines.Reset(ValueKind::kBytes);
  lines.AppendBytes("disk");
  lines.AppendBytes(std::string(part::kMaxIndexedValueBytes, ' ') + "needle");
  PartReader part(PartOf({Analysis()}, lines), kPartSeed);
  TokenSearch search(CompileQuery({MatchKind::kAny, Analysis(), "needle"}));
  EXPECT_FALSE(ExpectFinds(part, search, lines, [](uint32_t row) { return row == 1; }));
}

TEST(IndexPart, NoticesAnyChangedByte) {
  std::mt19937 random(4);
  const auto stream = PartOf({Analysis()}, RandomLines(random, 600));
  for (size_t at = 0; at < stream->size(); at += 97) {
    stream->bytes()[at] ^= 0x10;
    EXPECT_THROW(PartReader(stream, kPartSeed).Verify(), Error) << at;
    stream->bytes()[at] ^= 0x10;
  }
  EXPECT_THROW(PartReader(stream, kPartSeed + 1).Verify(), Error);
}

}  // namespace
}  // namespace columnar
