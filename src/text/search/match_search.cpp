#include "text/search/match_search.h"

#include <algorithm>
#include <numeric>

#include "base/cancel.h"
#include "text/part/value_term.h"

namespace columnar {
namespace {

template <typename Visitor>
void ForEachTermStartingWith(part::TermCursor& cursor, std::string_view prefix, Visitor visit) {
  for (bool more = cursor.Seek(prefix); more && cursor.term().starts_with(prefix);
       more = cursor.Next()) {
    visit(cursor.info());
  }
}

// The rarest term leads, so that most blocks of the others are never decoded.
Buffer<uint32_t> RowsWithAllTerms(const RunReader& run, std::vector<part::TermInfo> terms) {
  std::sort(terms.begin(), terms.end(),
            [](const part::TermInfo& a, const part::TermInfo& b) { return a.rows < b.rows; });
  Buffer<uint32_t> rows;
  part::PostingList postings = run.Postings();
  postings.Open(terms[0], /*with_positions=*/false);
  postings.AppendRowsTo(rows);
  for (size_t i = 1; i < terms.size() && !rows.empty(); ++i) {
    postings.Open(terms[i], /*with_positions=*/false);
    postings.Intersect(rows);
  }
  return rows;
}

}  // namespace

bool MatchSearch::IsUnion() const {
  return query_.kind() == MatchKind::kAny ||
         (query_.terms().size() <= 1 && !query_.NeedsPositions());
}

template <typename Visitor>
void MatchSearch::ForEachWantedTerm(part::TermCursor& cursor, Visitor visit) const {
  for (const std::string& term : query_.terms()) {
    if (cursor.Find(term)) visit(cursor.info());
    if (HasWholeValues()) ForEachTermStartingWith(cursor, term + '\0', visit);
  }
  if (query_.prefix() != nullptr) ForEachTermStartingWith(cursor, *query_.prefix(), visit);
  const TokenRegexp* regexp = query_.regexp();
  if (regexp == nullptr) return;
  const auto visit_if_matching = [&](const part::TermInfo& term) {
    const std::string_view token =
        HasWholeValues() ? TokenOfTextTerm(cursor.term()) : cursor.term();
    if (!token.empty() && regexp->Matches(token)) visit(term);
  };
  if (!regexp->token_prefix().empty()) {
    ForEachTermStartingWith(cursor, regexp->token_prefix(), visit_if_matching);
  } else {
    cursor.Scan([regexp](CharacterSet characters) { return regexp->MayMatchWithin(characters); },
                [&] { visit_if_matching(cursor.info()); });
  }
}

std::optional<std::vector<part::TermInfo>> MatchSearch::LookUpAll(part::TermCursor& cursor) const {
  std::vector<part::TermInfo> terms;
  for (const std::string& term : query_.terms()) {
    if (!cursor.Find(term)) return std::nullopt;
    terms.push_back(cursor.info());
  }
  return terms;
}

bool MatchSearch::Find(const RunReader& run, RowSet& rows) {
  if (query_.MatchesNothing()) return true;
  part::TermCursor cursor = run.Terms();
  if (IsUnion()) {
    RowCollector collector(run, rows);
    ForEachWantedTerm(cursor, [&](const part::TermInfo& term) { collector.Add(term); });
    return true;
  }

  const std::optional<std::vector<part::TermInfo>> terms = LookUpAll(cursor);
  if (!terms) return true;
  if (!query_.NeedsPositions() || !run.has_positions()) {
    FindAllWords(run, cursor, *terms, rows);
    return !query_.NeedsPositions();
  }
  if (query_.phrase().slop == 0) {
    FindExactPhrase(run, cursor, *terms, rows);
  } else {
    FindLoosePhrase(run, *terms, rows);
  }
  return true;
}

void MatchSearch::FindAllWords(const RunReader& run, part::TermCursor& cursor,
                               const std::vector<part::TermInfo>& terms, RowSet& rows) const {
  const Buffer<uint32_t> found = RowsWithAllTerms(run, terms);
  for (const uint32_t row : found) rows.Add(row);
  if (query_.prefix() == nullptr || found.empty()) return;
  RowSet with_prefix;
  with_prefix.Reset(run.rows());
  RowCollector collector(run, with_prefix);
  ForEachTermStartingWith(cursor, *query_.prefix(),
                          [&](const part::TermInfo& term) { collector.Add(term); });
  rows.IntersectWith(with_prefix);
}

// Starts from the occurrences of the rarest word, and keeps those that have each other word at the
// right distance.
void MatchSearch::FindExactPhrase(const RunReader& run, part::TermCursor& cursor,
                                  const std::vector<part::TermInfo>& terms, RowSet& rows) const {
  const std::vector<uint32_t>& words = query_.phrase().words;
  std::vector<int32_t> places(words.size() - (query_.prefix() != nullptr ? 1 : 0));
  std::iota(places.begin(), places.end(), 0);
  std::sort(places.begin(), places.end(),
            [&](int32_t a, int32_t b) { return terms[words[a]].rows < terms[words[b]].rows; });

  Buffer<part::Occurrence> anchors;
  part::PostingList postings = run.Postings();
  postings.Open(terms[words[places[0]]], /*with_positions=*/true);
  postings.AppendOccurrencesTo(anchors);
  for (size_t i = 1; i < places.size() && !anchors.empty(); ++i) {
    CheckForCancel();
    postings.Open(terms[words[places[i]]], /*with_positions=*/true);
    postings.IntersectShifted(anchors, places[i] - places[0]);
  }
  if (query_.prefix() == nullptr || anchors.empty()) {
    for (const part::Occurrence& anchor : anchors) rows.Add(anchor.row);
    return;
  }

  RowSet anchor_rows;
  anchor_rows.Reset(run.rows());
  for (const part::Occurrence& anchor : anchors) anchor_rows.Add(anchor.row);
  const uint32_t shift = places.size() - places[0];
  Buffer<part::Occurrence> endings;
  ForEachTermStartingWith(cursor, *query_.prefix(), [&](const part::TermInfo& term) {
    postings.Open(term, /*with_positions=*/true);
    endings.clear();
    postings.AppendOccurrencesTo(endings);
    for (const auto [row, position] : endings) {
      if (anchor_rows.Contains(row) &&
          std::binary_search(anchors.begin(), anchors.end(),
                             part::Occurrence{row, position - shift})) {
        rows.Add(row);
      }
    }
  });
}

void MatchSearch::FindLoosePhrase(const RunReader& run, const std::vector<part::TermInfo>& terms,
                                  RowSet& rows) const {
  const Buffer<uint32_t> candidates = RowsWithAllTerms(run, terms);
  if (candidates.empty()) return;
  std::vector<part::PostingList> lists;
  lists.reserve(terms.size());
  for (const part::TermInfo& term : terms) {
    lists.emplace_back(run.Postings()).Open(term, /*with_positions=*/true);
  }
  PhraseFinder phrase(query_.phrase());
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (i % 256 == 0) CheckForCancel();
    phrase.ClearPositions();
    for (uint32_t word = 0; word < lists.size(); ++word) {
      lists[word].AppendPositions(candidates[i], phrase.positions(word));
    }
    if (phrase.Occurs()) rows.Add(candidates[i]);
  }
}

double MatchSearch::EstimateShare(const RunReader& run) const {
  if (query_.MatchesNothing()) return 0;
  part::TermCursor cursor = run.Terms();
  const auto share_of = [&](const part::TermInfo& term) {
    return std::min(1.0, static_cast<double>(term.rows) / run.rows());
  };
  if (IsUnion()) {
    double missing = 1;
    ForEachWantedTerm(cursor, [&](const part::TermInfo& term) { missing *= 1 - share_of(term); });
    return 1 - missing;
  }
  // Words that are searched for together tend to come from one message, and so are far from
  // independent: the rarest decides.
  const std::optional<std::vector<part::TermInfo>> terms = LookUpAll(cursor);
  if (!terms) return 0;
  double share = 1;
  for (const part::TermInfo& term : *terms) share = std::min(share, share_of(term));
  return share;
}

}  // namespace columnar
