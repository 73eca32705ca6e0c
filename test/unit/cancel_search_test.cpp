#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "base/cancel.h"
#include "base/error.h"
#include "text/matcher.h"
#include "vector/kernels/regex/dfa.h"

namespace columnar {
namespace {

struct SearchWasCancelled {};

// Lets the first checks pass, so that the one that stops the work is in the middle of it.
bool IsCancelledMidway(const std::function<void()>& work) {
  static int checks_left = 0;
  checks_left = 3;
  cancel_check = [] {
    if (checks_left-- == 0) throw SearchWasCancelled();
  };
  bool cancelled = false;
  try {
    work();
  } catch (const SearchWasCancelled&) {
    cancelled = true;
  }
  cancel_check = nullptr;
  return cancelled;
}

bool IsCancelledMidway(Matcher& matcher, std::string_view text) {
  return IsCancelledMidway([&] { matcher.Matches(text); });
}

std::string RandomLetters(size_t count) {
  std::mt19937 random(1);
  std::string text;
  while (text.size() < count) text += "ab"[random() % 2];
  return text;
}

TEST(CancelSearch, StopsAPatternInsideOneToken) {
  Matcher matcher({MatchKind::kRegexp, Analysis(), "a[ab]{999}[cd]"});
  EXPECT_TRUE(IsCancelledMidway(matcher, RandomLetters(800'000)));
  EXPECT_FALSE(matcher.Matches(RandomLetters(6000)));
  EXPECT_TRUE(matcher.Matches(RandomLetters(5000) + std::string(1000, 'a') + 'c'));
}

TEST(CancelSearch, StopsOneWalkOfAnAutomaton) {
  regex::Palette palette;
  palette.colors = {{}, {.is_character = false}, {.is_character = false}};
  palette.start_of_text = 1;
  palette.end_of_text = 2;
  // ^(..)*$
  const regex::Nfa nfa = {{{{{1, 1}}}, {{{0, 2}, {2, 3}}}, {{{0, 1}}}, {}}, 0, 3};
  regex::Dfa dfa(nfa, palette);
  const std::string text(6 * regex::Dfa::kEffortBetweenChecks, 'a');
  EXPECT_EQ(dfa.Longest(text, 0, text.size()).end, text.size());
  EXPECT_TRUE(IsCancelledMidway([&] { dfa.Longest(text, 0, text.size()); }));
  EXPECT_TRUE(IsCancelledMidway([&] { dfa.Shortest(text, 0, 0, text.size()); }));
}

TEST(CancelSearch, LongTokensKeepTheirAnchors) {
  const std::string token = 'x' + RandomLetters(1 << 20) + 'y';
  for (const auto& [pattern, matches] : {std::pair{"^x[ab]+y$", true},
                                         {"^[ab]+y", false},
                                         {"x[ab]+$", false},
                                         {"(a|b)Y\\b", true},
                                         {"^[ab]{3}", false},
                                         {"[ab]{3}$", false},
                                         {"[ab]y$", true}}) {
    EXPECT_EQ(Matcher({MatchKind::kRegexp, Analysis(), pattern}).Matches(token), matches)
        << pattern;
  }
}

TEST(CancelSearch, RefusesAPatternThatCouldNotBeStopped) {
  Matcher matcher({MatchKind::kRegexp, Analysis(), "a[ab]{999}[cd]+"});
  EXPECT_THROW(matcher.Matches(RandomLetters(800'000)), Error);
}

TEST(CancelSearch, StopsEveryParserInsideOneValue) {
  for (const std::string piece : {"ab  abx ", "é ", "\u0301", "订单", "%20", "\\n", "ß"}) {
    std::string text;
    while (text.size() < 1'500'000) text += piece;
    for (const Parser parser : {Parser::kLog, Parser::kUnicode, Parser::kChinese, Parser::kNone}) {
      Matcher matcher({MatchKind::kPhrase, Analysis(parser), "ab  ab"});
      EXPECT_TRUE(IsCancelledMidway(matcher, text)) << piece << Analysis(parser).ToString();
    }
  }
}

}  // namespace
}  // namespace columnar
