#include "text/tokenizer.h"

#include <gtest/gtest.h>
#include <unicode/ubrk.h>
#include <unicode/utext.h>

#include <random>

#include "base/error.h"
#include "text/log_splitter.h"
#include "text/match_query.h"

namespace columnar {
namespace {

std::string Tokenized(std::string_view text, const Analysis& analysis = Analysis()) {
  std::string joined;
  Tokenizer tokenizer(analysis);
  const std::span<const Token> tokens = tokenizer.Tokenize(text);
  for (size_t at = 0; at < tokens.size();) {
    joined.append(joined.empty() ? "" : " ")
        .append(tokenizer.TextOf(Tokenizer::NextWord(tokens, at)));
  }
  return joined;
}

std::string RandomPieces(std::mt19937& random, const std::vector<std::string>& pieces, int most) {
  std::string text;
  for (int count = random() % most; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST(Tokenizer, LogAndUnicodeParsers) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"\"POST /api/checkout HTTP/1.1\" 500", "post api checkout http 1.1 500",
       "post api checkout http 1.1 500"},
      {"ip是1.1.1.1", "ip 是 1.1.1.1", "ip 是 1.1.1.1"},
      {"java.io.IOException", "java io ioexception", "java.io.ioexception"},
      {"12345678@qq.com", "12345678 qq com", "12345678 qq.com"},
      {"qid_20388 4,600 ZÜRICH", "qid 20388 4 600 zürich", "qid_20388 4,600 zürich"},
      {"10.0.0.1:80,blk_-12.", "10.0.0.1 80 blk 12", "10.0.0.1 80 blk_ 12"},
      {"v1.2.3 1.2.3a 1..2", "v1 2.3 1.2 3a 1 2", "v1.2.3 1.2.3a 1 2"},
      {"key:value --- ___", "key value", "key value"}};
  for (const auto& [text, log, unicode] : cases) {
    EXPECT_EQ(Tokenized(text), log);
    EXPECT_EQ(Tokenized(text, Analysis(Parser::kUnicode)), unicode);
  }
}

TEST(Tokenizer, OtherParsersAndOptions) {
  EXPECT_EQ(Tokenized("Zürich 1.5", Analysis(Parser::kEnglish)), "z rich 1 5");
  EXPECT_EQ(Tokenized("数据库连接失败 code=7", Analysis(Parser::kChinese)).substr(0, 6), "数据");
  EXPECT_EQ(Tokenized("A b", Analysis(Parser::kNone)), "a b");
  EXPECT_EQ(Tokenized("A b", Analysis(Parser::kLog, false)), "A b");
  EXPECT_EQ(Tokenized("The file is not found", Analysis(Parser::kLog, true, "english")),
            "file not found");
  EXPECT_EQ(Tokenized("a.b_c", Analysis(Parser::kUnicode, true, "", "._")), "a b c");
  EXPECT_EQ(Tokenized("a\xFF\xC3z"), "a z");
}

TEST(Tokenizer, KeepsVersion1sRulesOnRequest) {
  const std::string text = "Redisへの接続 🚀 οδος 1.5";
  EXPECT_EQ(Tokenized(text), "redis への 接 続 🚀 οδοσ 1.5");
  const Analysis old("log_v1", true, "", "");
  EXPECT_EQ(Tokenized(text, old), "redisへの 接 続 οδος 1.5");
  EXPECT_EQ(Tokenizer(old).Tokenize("10.0.0.1").size(), 1U);
}

TEST(Tokenizer, VectorPathAgreesWithScalarPath) {
  std::mt19937 random(1);
  Tokenizer tokenizer(Analysis(Parser::kLog, /*lower_case=*/false));
  const std::vector<std::string> pieces = {"a", "Z", "0", "9", ".", ".", " ",
                                           "@", "[", "`", "{", "/", ":", std::string(60, '7')};
  for (int round = 0; round < 3000; ++round) {
    const std::string text = RandomPieces(random, pieces, 60);
    Buffer<Token> tokens;
    SplitLogText(text, WordRules::kCurrent, tokens);
    const auto fields = [](Token token) {
      return std::tuple(token.offset, token.size, token.flags);
    };
    ASSERT_TRUE(std::ranges::equal(tokenizer.Tokenize(text), tokens, {}, fields, fields)) << text;
  }
}

// Leaves out what ICU tailors: the colon, the at sign and the scripts that have dictionaries.
TEST(Tokenizer, UnicodeParserAgreesWithIcu) {
  std::mt19937 random(2);
  const std::vector<std::string> pieces = {"a", "Ü", "я", "א",  "1", "٣",       ".", ",", ";",
                                           "'", "’", "·", "\"", "_", "e\u0301", " ", "-", "🙂"};
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUBreakIteratorPointer words(ubrk_open(UBRK_WORD, "", nullptr, 0, &status));
  for (int round = 0; round < 3000; ++round) {
    const std::string text = RandomPieces(random, pieces, 12);
    const icu::LocalUTextPointer source(utext_openUTF8(nullptr, text.c_str(), -1, &status));
    ubrk_setUText(words.getAlias(), source.getAlias(), &status);
    ASSERT_TRUE(U_SUCCESS(status));
    std::string expected;
    for (int from = 0, to = 0; (to = ubrk_next(words.getAlias())) != UBRK_DONE; from = to) {
      const std::string word = text.substr(from, to - from);
      if (word != "🙂" && !Tokenized(word).empty()) {
        expected += (expected.empty() ? "" : " ") + word;
      }
    }
    ASSERT_EQ(Tokenized(text, Analysis(Parser::kUnicode, /*lower_case=*/false)), expected) << text;
  }
}

TEST(BoundQuery, SurvivesItsTextForm) {
  for (const Analysis& analysis :
       {Analysis(), Analysis("unicode_v1", true, "", ""),
        Analysis(Parser::kNone, false, "none,", "\": ü"),
        Analysis(Parser::kChinese, true, "english"), Analysis(Parser::kLog, true, "b,\"A\" b")}) {
    const std::string text = BoundQuery{MatchKind::kPhrase, analysis, "a: \"b\""}.Serialize();
    const BoundQuery parsed = BoundQuery::Parse(text);
    EXPECT_EQ(parsed.kind, MatchKind::kPhrase);
    EXPECT_EQ(parsed.analysis, analysis) << text;
    EXPECT_EQ(parsed.text, "a: \"b\"");
  }
  EXPECT_THROW(BoundQuery::Parse("any parser=log stopwords=\"a: b"), Error);
}

}  // namespace
}  // namespace columnar
