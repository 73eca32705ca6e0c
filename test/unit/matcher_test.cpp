#include "text/matcher.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "unit/random_lines.h"

namespace columnar {
namespace {

bool Finds(MatchKind kind, std::string_view query, std::string_view text,
           Parser parser = Parser::kLog) {
  return Matcher({kind, Analysis(parser), query}).Matches(text);
}

void ExpectStretchesAreFound(std::mt19937& random, std::string_view line) {
  std::vector<size_t> starts = {0};
  std::vector<size_t> ends = {line.size()};
  for (size_t at = 0; at < line.size(); ++at) {
    if ((line[at] & 0x80) != 0 || IsAsciiAlphanumeric(line[at])) continue;
    starts.insert(starts.end(), {at, at + 1});
    ends.insert(ends.end(), {at, at + 1});
  }
  Tokenizer tokenizer{Analysis()};
  for (int round = 0; round < 4; ++round) {
    const size_t begin = starts[random() % starts.size()];
    std::string_view stretch = line.substr(0, ends[random() % ends.size()]);
    stretch.remove_prefix(std::min(begin, stretch.size()));
    if (tokenizer.Tokenize(stretch).empty()) continue;
    for (const MatchKind kind : {MatchKind::kPhrase, MatchKind::kAll, MatchKind::kAny}) {
      ASSERT_TRUE(Finds(kind, stretch, line)) << stretch << " in " << line;
    }
    size_t size = 0;
    for (const size_t wanted = random() % stretch.size(); size <= wanted;)
      NextCharacter(stretch, size);
    stretch = stretch.substr(0, size);
    ASSERT_TRUE(tokenizer.Tokenize(stretch).empty() ||
                Finds(MatchKind::kPhrasePrefix, stretch, line))
        << stretch << "* in " << line;
  }
}

// COLUMNAR_LOGS names a folder of *.log files to try as well.
TEST(Matcher, FindsEveryStretchOfALine) {
  std::mt19937 random(test::SearchSeed());
  for (int round = 0; round < 1000; ++round)
    ExpectStretchesAreFound(random, test::RandomLine(random, 12));
  const char* folder = std::getenv("COLUMNAR_LOGS");
  if (folder == nullptr) return;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() != ".log") continue;
    std::ifstream lines(file.path());
    for (std::string line; std::getline(lines, line);) ExpectStretchesAreFound(random, line);
  }
}

TEST(Matcher, FindsEachReading) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases = {
      {"\x1B[1;31mERROR\x1B[0m card", {"error card", "31merror"}},
      {"con\x1B[01;31m\x1B[Knect\x1B[m ok", {"connect ok", "nect"}},
      {R"(\u001b[32mINFO\u001b[0m up #033[31mdown \e[1mleft ^[[0mright)",
       {"info up down left right"}},
      {R"(C:\new\table failed\\nRetry#012again)", {"c new table", "failed retry again"}},
      {R"(Z\u00fcrich \ud83d\ude80 caf\xc3\xa9 \303\251t\303\251)",
       {"zürich 🚀 café été", "u00fcrich"}},
      {"/?q=red%20shoes%2520%C3%9Cber 50%dead", {"red shoes über", "20shoes", "50 dead"}},
      {"C:\\temp\\a%20b \x1B[31mgone", {"c temp a b gone"}},
      {"Straße ＥＲＲＯＲ ﬁle e\u0301te\u0301 pass\u00ADword",
       {"strasse error file été password", "straße"}},
      {R"(said \x93timeout\x94 user\xA0admin a%A0b \xc3\xc3\xa9)",
       {"said timeout user admin a b é"}},
      {R"(\0root page\fnext\vtab\bback x%u0020shoes \ud83dlone)",
       {"root page next tab back x shoes lone"}},
      {R"([31mERROR[0m ␛[1;32mok \u{1b}[31mrust \E[31mshell)", {"error ok rust shell"}},
      {"[0mshort", {"short"}},
      {"STRASSE été", {"straße e\u0301te\u0301"}},
      {"ISPARTA İzmir ΟΔΟΣ", {"ısparta izmir οδος"}},
      {"deploy🚀done ⚠️ 👍🏽 🇩🇪 ✓",
       {"deploy done", "deploy 🚀 done ⚠", "👍", "🇩🇪", "✓"}},
      {"오류가 발생 ไม่พบไฟล์ ﾃﾞｰﾀ", {"오류", "ไฟล์", "データ"}}};
  for (const auto& [text, phrases] : cases) {
    for (const std::string& phrase : phrases) {
      EXPECT_TRUE(Finds(MatchKind::kPhrase, phrase, text)) << phrase << " in " << text;
    }
  }
  EXPECT_TRUE(Finds(MatchKind::kAll, "new shoes", "C:\\new red%20shoes"));
  EXPECT_FALSE(Finds(MatchKind::kPhrase, "20b a", "a%20b"));
  EXPECT_FALSE(Finds(MatchKind::kAny, "s in", "[5ms] [10min]"));
}

TEST(Matcher, KeepsAWordTogether) {
  for (const MatchKind kind :
       {MatchKind::kAny, MatchKind::kAll, MatchKind::kPhrase, MatchKind::kSearch}) {
    EXPECT_TRUE(Finds(kind, "10.1.2.3", "IP 10.1.2.3.51234"));
    EXPECT_FALSE(Finds(kind, "10.1.2.3", "10.1.2.33 3 110.1.2.3 10.1.2:3"));
    EXPECT_FALSE(Finds(kind, "エラー", "エーラ エ ラー"));
  }
  EXPECT_FALSE(Finds(MatchKind::kPhrasePrefix, "1.5", "1 55"));
  EXPECT_TRUE(Finds(MatchKind::kPhrase, "from port ~1", "from 10.0.0.1 port 22"));
  EXPECT_TRUE(Finds(MatchKind::kRegexp, R"(^10\.0\.0\.1$)", "from 10.0.0.1 port 22"));
  for (const char* part : {"清华", "大学", "清华大学"}) {
    EXPECT_TRUE(Finds(MatchKind::kAny, part, "我在清华大学读书", Parser::kChinese)) << part;
  }
  EXPECT_FALSE(Finds(MatchKind::kAny, "大学", "学生很大", Parser::kChinese));
}

TEST(SearchBox, ReadsWhatPeopleType) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"(failed -password "conn refused" time* (disk OR net))",
       R"(failed -password "conn refused" time* (disk OR net))"},
      {"a b OR c AND NOT d or", "(a b) OR (c -d or)"},
      {"10.0.0.1:80 /var/log 7f3a-91c2", R"("10.0.0.1 80" "var log" "7f3a 91c2")"},
      {R"(-"a b" -(c d) "e f"* user="ann lee" “g h”)",
       R"(-"a b" -(c d) "e f*" "user ann lee" "g h")"},
      {"(pam_unix(sshd:auth): OR x) --force - ~2", R"(("pam unix sshd auth" OR x) force 2)"},
      {R"(OR ) ( () a OR "b c)", R"(a OR "b c")"},
      {"“a b*” c\u202Fd", R"("a b*" c d)"},
      {" * - \"\" NOT ", ""}};
  for (const auto& [typed, meant] : cases) {
    EXPECT_EQ(DescribeQuery({MatchKind::kSearch, Analysis(), typed}), "search(" + meant + ')');
  }
  EXPECT_TRUE(Finds(MatchKind::kSearch, "", ""));
  EXPECT_TRUE(Finds(MatchKind::kSearch, "failed -password", "Failed login"));
  EXPECT_FALSE(Finds(MatchKind::kSearch, "failed -password", "Failed bad%20password"));
  EXPECT_TRUE(Finds(MatchKind::kSearch, std::string(100'000, '(') + "deep", "deep"));
  EXPECT_TRUE(Finds(MatchKind::kSearch, "\"web 1\" OR db*", "Web 1", Parser::kNone));
}

TEST(SearchBox, HasNoSyntaxErrors) {
  std::mt19937 random(test::SearchSeed());
  const std::vector<std::string> keys = {"(",    ")",     "\"", "-", "*",   " ",
                                         " OR ", " NOT ", "a",  "“", "\xFF"};
  for (int round = 0; round < 3000; ++round) {
    std::string typed;
    for (int count = random() % 12; count > 0; --count) typed += keys[random() % keys.size()];
    EXPECT_NO_THROW(
        Finds(MatchKind::kSearch, typed, "a", round % 2 == 0 ? Parser::kLog : Parser::kNone))
        << typed;
  }
}

}  // namespace
}  // namespace columnar
