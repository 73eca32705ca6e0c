#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "text/match_query.h"
#include "text/part/part_reader.h"

namespace columnar {

// A flag of a found term: its rows may have what was looked for, or may not.
inline constexpr uint8_t kUnprovenTerm = 0x80;

// The terms of a run of tokens that stand for some token of a query.
struct FoundTerms {
  std::vector<part::TermInfo> words;
  std::vector<part::TermInfo> variables;
  // If not 0, any variable of at least this size may be one too: the dictionary cannot tell, or
  // would take longer than the rows do.
  size_t any_variable_from = 0;

  bool may_be_variable() const { return any_variable_from > 0 || !variables.empty(); }
  bool empty() const { return words.empty() && !may_be_variable(); }
};

class TermLookup {
 public:
  // With `fold_terms`, terms have capitals that the patterns ignore.
  TermLookup(const RunReader& run, bool fold_terms) : run_(run), fold_terms_(fold_terms) {}

  // False only if the run has no such token. It reads less than Find.
  bool MayHave(const TokenPattern& pattern) const;
  // Whether it can match the part of an id that the index leaves out.
  bool MayBeInCutIds(const TokenPattern& pattern) const;
  // `previous` is the token before it, if the pattern is joined.
  FoundTerms Find(const TokenPattern& pattern, std::string_view previous);
  FoundTerms Find(const TokenRegexp& regexp);
  // What shapes have in place of a variable.
  std::vector<part::TermInfo> Slots(bool only_joined);

 private:
  part::TermCursor& Words();
  part::TermCursor& Variables();
  void FindWords(const TokenPattern& pattern, std::vector<part::TermInfo>& found);
  void SeekVariables(const TokenPattern& pattern, std::string_view previous, FoundTerms& found);
  // Returns false if that would take too long.
  template <typename PageFilter, typename Visitor>
  bool ScanVariables(PageFilter may_hold, Visitor visit);
  bool Accepts(const TokenPattern& pattern, std::string_view token);

  const RunReader& run_;
  bool fold_terms_;
  std::optional<part::TermCursor> words_;
  std::optional<part::TermCursor> variables_;
  std::string folded_;
};

}  // namespace columnar
