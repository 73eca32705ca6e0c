#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "base/memory_stream.h"
#include "text/matcher.h"
#include "text/part/part_builder.h"
#include "text/search/like_search.h"
#include "text/search/match_search.h"
#include "text/search/part_search.h"
#include "text/search/value_search.h"

namespace columnar {
namespace {

constexpr uint64_t kPartSeed = 7;

std::string RandomWords(std::mt19937& random, int most) {
  static const std::vector<std::string> words = {"disk", "Disk",   "full", "no",  "net", "network",
                                                 "1.5",  "Zürich", "订单", "a_b", "the", "-"};
  std::string text;
  for (int count = random() % (most + 1); count > 0; --count) {
    text +=
        random() % 5 == 0 ? "id" + std::to_string(random() % 5000) : words[random() % words.size()];
    if (count > 1) text += " ./"[random() % 8 % 3];
  }
  return text;
}

Column RandomLines(std::mt19937& random, int rows) {
  Column lines;
  lines.Reset(ValueKind::kBytes);
  for (int row = 0; row < rows; ++row) {
    random() % 20 == 0 ? lines.AppendNull() : lines.AppendBytes(RandomWords(random, 8));
  }
  return lines;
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
                                           {Analysis(Parser::kChinese)}};

TEST(IndexPart, MatchesWhatTokenizingMatches) {
  std::mt19937 random(1);
  std::vector<PartSpec> specs = kTokenSpecs;
  specs.push_back({Analysis(Parser::kNone)});
  for (const PartSpec& spec : specs) {
    const Column lines = RandomLines(random, 1200);
    PartReader part(PartOf(spec, lines, 100'000), kPartSeed);
    ASSERT_GT(part.runs(), 1U);
    part.Verify();
    for (int round = 0; round < 30; ++round) {
      const MatchKind kind = kAllMatchKinds[round % kAllMatchKinds.size()];
      std::string text = RandomWords(random, kind == MatchKind::kRegexp ? 1 : 3);
      if (kind == MatchKind::kPhrase) text += std::array{"", " ~2", " ~1+"}[random() % 3];
      if (kind == MatchKind::kPhrasePrefix) text += std::array{"", " id1", " n"}[random() % 3];
      const BoundQuery query = {kind, spec.analysis.value_or(Analysis()), text};
      SCOPED_TRACE(query.Serialize());
      Matcher matcher(query);
      MatchSearch search(query);
      const bool exact = ExpectFinds(
          part, search, lines, [&](uint32_t row) { return matcher.Matches(lines.BytesAt(row)); });
      EXPECT_TRUE(exact || !spec.support_phrase);
    }
  }
}

TEST(IndexPart, NarrowsLike) {
  std::mt19937 random(2);
  for (const PartSpec& spec : kTokenSpecs) {
    const Analysis analysis = spec.analysis.value_or(Analysis());
    const Column lines = RandomLines(random, 1000);
    PartReader part(PartOf(spec, lines), kPartSeed);
    for (const std::string text :
         {"isk", "Disk", "etwor", "t full", "1.5 ", "ürich", "订", "d12"}) {
      SCOPED_TRACE(text);
      std::vector<LikePiece> pieces = FindLikePieces('%' + text + '%', false, analysis);
      EXPECT_TRUE(!pieces.empty() || text != "etwor");
      if (pieces.empty()) continue;
      LikeSearch search(std::move(pieces), false, analysis);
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
  MatchSearch search({MatchKind::kAny, Analysis(), "needle"});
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
