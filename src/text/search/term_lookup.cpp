#include "text/search/term_lookup.h"

#include "text/characters.h"
#include "text/part/token_terms.h"

namespace columnar {
namespace {

bool IsVariableToken(std::string token) {
  const size_t size = token.size();
  token.resize(size + sizeof(uint64_t));
  return part::MayBeVariable(part::HeadOf({token.data(), size}), size);
}

// The terms of one token are itself and those that go on with kJoinMark, which is below all else.
bool IsTermOf(std::string_view term, const TokenPattern& pattern) {
  const size_t size = pattern.text.size();
  return term.starts_with(pattern.text) &&
         (!pattern.ends_token || term.size() == size || term[size] == part::kJoinMark);
}

}  // namespace

part::TermCursor& TermLookup::Words() {
  if (!words_) words_.emplace(run_.Terms());
  return *words_;
}

part::TermCursor& TermLookup::Variables() {
  if (!variables_) variables_.emplace(run_.Variables());
  return *variables_;
}

bool TermLookup::MayHave(const TokenPattern& pattern) const {
  return !pattern.is_whole() || fold_terms_ || run_.MayHaveToken(part::TokenOfTerm(pattern.text));
}

bool TermLookup::MayBeInCutIds(const TokenPattern& pattern) const {
  return (!pattern.starts_token || fold_terms_) &&
         HasAllCharacters(kHexCharacters, CharactersOf(pattern.text));
}

bool TermLookup::Accepts(const TokenPattern& pattern, std::string_view term) {
  if (term.size() < pattern.text.size()) return false;
  if (!fold_terms_) return pattern.Accepts(part::TokenOfTerm(term));
  folded_ = part::TokenOfTerm(term);
  for (char& c : folded_) c = AsciiLower(c);
  return pattern.Accepts(folded_);
}

FoundTerms TermLookup::Find(const TokenPattern& pattern, std::string_view previous) {
  FoundTerms found;
  FindWords(pattern, found.words);
  const CharacterSet wanted = CharactersOf(pattern.text);
  if (pattern.starts_token && !fold_terms_) {
    if (!pattern.ends_token || IsVariableToken(pattern.text))
      SeekVariables(pattern, previous, found);
  } else if (!MayBeInCutIds(pattern)) {
    const auto may_hold = [wanted](CharacterSet characters) {
      return HasAllCharacters(characters, wanted);
    };
    const bool is_scanned = ScanVariables(may_hold, [&] {
      if (Accepts(pattern, variables_->term())) found.variables.push_back(variables_->info());
    });
    if (!is_scanned) found.any_variable_from = pattern.text.size();
  } else {
    // It may be in the part of an id that is cut off, unless it is the whole id.
    if (!fold_terms_) SeekVariables({pattern.text}, {}, found);
    found.any_variable_from = pattern.text.size() + !fold_terms_;
  }
  return found;
}

void TermLookup::FindWords(const TokenPattern& pattern, std::vector<part::TermInfo>& found) {
  part::TermCursor& words = Words();
  const auto add = [&] {
    if (words.term().ends_with(part::kJoinMark) || pattern.AcceptsUnjoined(words.term()))
      found.push_back(words.info());
  };
  if (pattern.starts_token && !fold_terms_) {
    for (bool more = words.Seek(pattern.text); more && IsTermOf(words.term(), pattern);
         more = words.Next())
      add();
    return;
  }
  const CharacterSet wanted = CharactersOf(pattern.text);
  words.Scan([wanted](CharacterSet characters) { return HasAllCharacters(characters, wanted); },
             [&] {
               if (Accepts(pattern, words.term())) add();
             });
}

void TermLookup::SeekVariables(const TokenPattern& pattern, std::string_view previous,
                               FoundTerms& found) {
  std::string qualifier(part::kQualifierBytes, 0);
  if (pattern.is_joined) part::WriteQualifier(previous, qualifier.data());
  const auto is_joined_rightly = [&](std::string_view term) {
    const std::string_view token = part::TokenOfTerm(term);
    if (token == term) return pattern.AcceptsUnjoined(token);
    return !pattern.is_joined || term.back() == part::kJoinMark || term.ends_with(qualifier);
  };
  part::TermCursor& variables = Variables();
  if (!variables.Seek(pattern.text)) return;
  if (const std::string_view first = variables.term();
      variables.info().is_cut && pattern.text.starts_with(first.substr(0, first.size() - 1))) {
    found.variables.push_back(variables.info());
    return;
  }
  // So many variables are in nearly every granule.
  const size_t most = part::GranulesOf(run_.rows()) + 1024;
  for (bool more = true; more && IsTermOf(variables.term(), pattern); more = variables.Next()) {
    if (variables.info().is_cut || is_joined_rightly(variables.term()))
      found.variables.push_back(variables.info());
    if (found.variables.size() > most) {
      found.variables.clear();
      found.any_variable_from = pattern.text.size();
      return;
    }
  }
}

template <typename PageFilter, typename Visitor>
bool TermLookup::ScanVariables(PageFilter may_hold, Visitor visit) {
  // A page takes about as long to search as this many rows do.
  constexpr uint32_t kRowsPerPage = 1024;
  constexpr uint32_t kFewPages = 16;
  if (Variables().CountPages(may_hold) > kFewPages + run_.rows() / kRowsPerPage) return false;
  variables_->Scan(may_hold, visit);
  return true;
}

FoundTerms TermLookup::Find(const TokenRegexp& regexp) {
  // The index has neither the ends of ids nor the words that tokens are joined into.
  const bool may_match_unseen = regexp.MayMatchWithin(kHexCharacters | kOtherAsciiCharacters);
  const std::string& prefix = regexp.token_prefix();
  const auto consider = [&](const part::TermCursor& terms, std::vector<part::TermInfo>& found) {
    const std::string_view token = part::TokenOfTerm(terms.term());
    if (token.empty()) return;
    const bool is_token = static_cast<uint8_t>(token[0]) >= ' ';
    const bool may_be_in_word = prefix.empty() ? token != terms.term() : IsAsciiDigit(token[0]);
    const bool is_known = is_token && regexp.CanMatch(token);
    if (is_known && regexp.Matches(token)) {
      found.push_back(terms.info());
    } else if ((is_token && !is_known) || (may_match_unseen && may_be_in_word)) {
      found.emplace_back(terms.info()).flags |= kUnprovenTerm;
    }
  };
  FoundTerms found;
  if (!prefix.empty()) {
    part::TermCursor& words = Words();
    for (bool more = words.Seek(prefix); more && words.term().starts_with(prefix);
         more = words.Next())
      consider(words, found.words);
    const bool is_whole = regexp.pattern().substr(1 + prefix.size()) == "$";
    SeekVariables({.text = prefix, .ends_token = is_whole}, {}, found);
    for (part::TermInfo& variable : found.variables) variable.flags |= kUnprovenTerm;
    return found;
  }
  const auto may_hold = [&](CharacterSet characters) {
    return may_match_unseen || regexp.MayMatchWithin(characters);
  };
  Words().Scan(may_hold, [&] { consider(*words_, found.words); });
  if (may_match_unseen || !ScanVariables(may_hold, [&] { consider(*variables_, found.variables); }))
    found.any_variable_from = 1;
  return found;
}

std::vector<part::TermInfo> TermLookup::Slots(bool only_joined) {
  std::vector<part::TermInfo> slots;
  const bool folded = std::exchange(fold_terms_, false);
  FindWords({std::string(part::kSlotTerm), only_joined}, slots);
  fold_terms_ = folded;
  return slots;
}

}  // namespace columnar
