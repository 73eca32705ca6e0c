#pragma once

#include <optional>
#include <vector>

#include "text/match_query.h"
#include "text/search/run_search.h"

namespace columnar {

// A MATCH predicate, on a part that was built with the query's analysis.
class MatchSearch : public RunSearch {
 public:
  explicit MatchSearch(const BoundQuery& query) : query_(query) {}

  bool NeedsPositions() const { return query_.NeedsPositions(); }

  bool Find(const RunReader& run, RowSet& rows) override;

  // The share of the run's rows that pass, judged from the dictionary alone.
  double EstimateShare(const RunReader& run) const;

 private:
  bool HasWholeValues() const { return query_.analysis().parser() == Parser::kNone; }
  // Whether a row passes as soon as it has one of the terms that ForEachWantedTerm visits.
  bool IsUnion() const;
  template <typename Visitor>
  void ForEachWantedTerm(part::TermCursor& cursor, Visitor visit) const;
  // The query's whole tokens, or nothing if the run lacks one.
  std::optional<std::vector<part::TermInfo>> LookUpAll(part::TermCursor& cursor) const;

  // `terms` are what LookUpAll found.
  void FindAllWords(const RunReader& run, part::TermCursor& cursor,
                    const std::vector<part::TermInfo>& terms, RowSet& rows) const;
  void FindExactPhrase(const RunReader& run, part::TermCursor& cursor,
                       const std::vector<part::TermInfo>& terms, RowSet& rows) const;
  void FindLoosePhrase(const RunReader& run, const std::vector<part::TermInfo>& terms,
                       RowSet& rows) const;

  MatchQuery query_;
};

}  // namespace columnar
