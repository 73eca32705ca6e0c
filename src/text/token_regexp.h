#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "text/cancel_pacer.h"
#include "text/character_set.h"
#include "text/characters.h"

namespace re2 {
class FilteredRE2;
}

namespace columnar {

// A regular expression in RE2's syntax, which matches in time linear in the token. Each thread
// needs its own.
class TokenRegexp {
 public:
  static constexpr size_t kMaxPatternBytes = 4096;

  // Throws if the pattern is invalid or too large.
  TokenRegexp(std::string_view pattern, bool ignore_case, WordRules rules);
  ~TokenRegexp();

  const std::string& pattern() const;
  // What every matching token starts with, if tokens are lower-cased when case is ignored.
  const std::string& token_prefix() const { return token_prefix_; }
  // False if matching could take long, and could not be cancelled.
  bool CanMatch(std::string_view token) const {
    return window_step_ > 0 || token.size() <= window_bytes_;
  }
  // Whether it matches anywhere in the token. Throws unless CanMatch.
  bool Matches(std::string_view token) const;
  // False only if no token made of these characters can match.
  bool MayMatchWithin(CharacterSet characters) const;

  // The lower-cased strings that RE2 finds a match may hold, and whether it must hold one.
  const std::vector<std::string>& literals() const { return literals_; }
  bool NeedsALiteral() const { return !MayMatchWith({}); }

 private:
  bool MayMatchWith(const std::vector<int>& literals) const;

  std::unique_ptr<re2::FilteredRE2> regexp_;
  size_t instructions_ = 0;
  // A long token is searched in windows that overlap by the longest match, if there is a longest.
  size_t window_bytes_ = 0;
  size_t window_step_ = 0;
  mutable CancelPacer pacer_;
  std::string token_prefix_;
  std::vector<std::string> literals_;
  std::vector<CharacterSet> literal_characters_;
};

}  // namespace columnar
