#include "text/token_regexp.h"

#include <re2/filtered_re2.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "text/characters.h"

namespace columnar {
namespace {

// RE2 cannot be interrupted, and at worst runs each instruction of a pattern on each byte. These
// are such steps in one call: what is aimed at, and what is allowed.
constexpr size_t kUsualRegexpSteps = 1 << 22;
constexpr size_t kMostRegexpSteps = 1 << 27;

bool MayRepeatWithoutEnd(std::string_view pattern) {
  return pattern.find_first_of("*+") != std::string_view::npos ||
         pattern.find(",}") != std::string_view::npos;
}

// Tokens have i for the Turkish İ and ı, which RE2 does not fold. In a class, i could upset a
// range.
std::string WithPlainI(std::string_view pattern) {
  std::string plain;
  for (size_t at = 0; at < pattern.size();) {
    const size_t begin = at;
    const char32_t character = NextCharacter(pattern, at);
    const bool ends_range = plain.ends_with('-') && plain.rfind('[') + 1 > plain.rfind(']') + 1;
    const bool is_i = (character == U'İ' || character == U'ı') && !ends_range;
    plain += is_i ? "i" : pattern.substr(begin, at - begin);
  }
  return plain;
}

// The plain letters and digits after a leading ^.
std::string AnchoredPrefixOf(std::string_view pattern, bool ignore_case) {
  if (!pattern.starts_with('^') || pattern.find('|') != std::string_view::npos) return {};
  size_t end = 1;
  while (end < pattern.size() && IsAsciiAlphanumeric(pattern[end])) ++end;
  std::string prefix(pattern.substr(1, end - 1));
  // What follows may make the last one optional.
  if (end < pattern.size() && pattern[end] != '$' && !prefix.empty()) prefix.pop_back();
  if (!ignore_case) return prefix;
  prefix = FoldedCase(prefix);
  // The long s is lower-case, and matches too.
  return prefix.substr(0, prefix.find('s'));
}

}  // namespace

TokenRegexp::TokenRegexp(std::string_view pattern, bool ignore_case, WordRules rules)
    : regexp_(std::make_unique<re2::FilteredRE2>()),
      token_prefix_(AnchoredPrefixOf(pattern, ignore_case)) {
  if (pattern.size() > kMaxPatternBytes) {
    throw Error(sqlstate::kProgramLimitExceeded, "regular expression is too long")
        .Detail(
            Format("It has %zu bytes, and the limit is %zu.", pattern.size(), kMaxPatternBytes));
  }
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_case_sensitive(!ignore_case);
  const std::string source =
      ignore_case && rules != WordRules::kVersion1 ? WithPlainI(pattern) : std::string(pattern);
  int id = 0;
  if (regexp_->Add(source, options, &id) != RE2::NoError) {
    throw Error(sqlstate::kInvalidRegularExpression,
                "invalid regular expression: " + RE2(source, options).error());
  }
  regexp_->Compile(&literals_);
  instructions_ = regexp_->GetRE2(0).ProgramSize();
  // Without a loop, each byte of a match takes an instruction, or is of a literal after a ^.
  const size_t longest_match = instructions_ + 3 * pattern.size();
  const size_t window = std::max(2 * longest_match, kUsualRegexpSteps / instructions_);
  const bool has_windows =
      !MayRepeatWithoutEnd(pattern) && window * instructions_ <= kMostRegexpSteps;
  window_bytes_ = has_windows ? window : kMostRegexpSteps / instructions_;
  window_step_ = has_windows ? window - longest_match : 0;
  for (const std::string& literal : literals_) {
    // Ignoring case, a letter beyond ASCII may stand for one in it, such as the long s.
    literal_characters_.push_back(CharactersOf(literal) & ~kNonAsciiCharacters);
  }
}

TokenRegexp::~TokenRegexp() = default;

const std::string& TokenRegexp::pattern() const { return regexp_->GetRE2(0).pattern(); }

bool TokenRegexp::Matches(std::string_view token) const {
  if (!CanMatch(token)) {
    // An index would rule it out, and the error must not depend on whether one does.
    if (!token.starts_with(token_prefix_) || !MayMatchWithin(CharactersOf(token))) return false;
    throw Error(sqlstate::kProgramLimitExceeded, "token is too long for this regular expression")
        .Detail(Format("The limit for this pattern is %zu bytes.", window_bytes_))
        .Hint("Use a smaller pattern, one without * and +, or the operator ~.");
  }
  for (size_t begin = 0;; begin += window_step_) {
    const size_t end = std::min(token.size(), begin + window_bytes_);
    pacer_.Step((end - begin) * instructions_);
    if (regexp_->GetRE2(0).Match({token.data(), token.size()}, begin, end, RE2::UNANCHORED, nullptr,
                                 0)) {
      return true;
    }
    if (end == token.size()) return false;
  }
}

bool TokenRegexp::MayMatchWithin(CharacterSet characters) const {
  if ((characters & kNonAsciiCharacters) != 0) return true;
  std::vector<int> possible_literals;
  for (size_t i = 0; i < literals_.size(); ++i) {
    if (HasAllCharacters(characters, literal_characters_[i]))
      possible_literals.push_back(static_cast<int>(i));
  }
  return MayMatchWith(possible_literals);
}

bool TokenRegexp::MayMatchWith(const std::vector<int>& literals) const {
  std::vector<int> possible_patterns;
  regexp_->AllPotentials(literals, &possible_patterns);
  return !possible_patterns.empty();
}

}  // namespace columnar
