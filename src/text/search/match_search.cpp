#include "text/search/match_search.h"

#include <algorithm>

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
  if (const TokenRegexp* regexp = query_.regexp()) {
    cursor.Scan([regexp](CharacterSet characters) { return regexp->MayMatchWithin(characters); },
                [&] {
                  const std::string_view token =
                      HasWholeValues() ? TokenOfTextTerm(cursor.term()) : cursor.term();
                  if (!token.empty() && regexp->Matches(token)) visit(cursor.info());
                });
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
  Buffer<uint32_t> candidates = RowsWithAllTerms(run, *terms);
  const bool check_positions = query_.NeedsPositions() && run.has_positions();
  Buffer<uint64_t> prefix_occurrences;
  if (query_.prefix() != nullptr && !candidates.empty()) {
    prefix_occurrences = IntersectWithPrefix(run, cursor, check_positions, candidates);
  }
  if (check_positions && !candidates.empty()) {
    KeepPhrases(run, *terms, prefix_occurrences, candidates);
  }
  for (const uint32_t row : candidates) rows.Add(row);
  return check_positions || !query_.NeedsPositions();
}

Buffer<uint64_t> MatchSearch::IntersectWithPrefix(const RunReader& run, part::TermCursor& cursor,
                                                  bool with_positions,
                                                  Buffer<uint32_t>& candidates) const {
  RowSet wanted;
  RowSet found;
  wanted.Reset(run.rows());
  found.Reset(run.rows());
  for (const uint32_t row : candidates) wanted.Add(row);

  Buffer<uint64_t> occurrences;
  Buffer<uint32_t> rows;
  Buffer<uint32_t> positions;
  part::PostingList postings = run.Postings();
  ForEachTermStartingWith(cursor, *query_.prefix(), [&](const part::TermInfo& term) {
    postings.Open(term, with_positions);
    rows.clear();
    postings.AppendRowsTo(rows);
    for (const uint32_t row : rows) {
      if (!wanted.Contains(row)) continue;
      found.Add(row);
      if (!with_positions) continue;
      positions.clear();
      postings.AppendPositions(row, positions);
      for (const uint32_t position : positions) {
        occurrences.push_back(uint64_t{row} << 32 | position);
      }
    }
  });
  std::sort(occurrences.begin(), occurrences.end());
  candidates.clear();
  found.ForEach([&](uint32_t row) { candidates.push_back(row); });
  return occurrences;
}

void MatchSearch::KeepPhrases(const RunReader& run, const std::vector<part::TermInfo>& terms,
                              const Buffer<uint64_t>& prefix_occurrences,
                              Buffer<uint32_t>& candidates) const {
  std::vector<part::PostingList> lists;
  lists.reserve(terms.size());
  for (const part::TermInfo& term : terms) {
    lists.emplace_back(run.Postings()).Open(term, /*with_positions=*/true);
  }
  PhraseFinder phrase(query_.phrase());
  const uint64_t* prefix = prefix_occurrences.begin();
  size_t kept = 0;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (i % 256 == 0) CheckForCancel();
    const uint32_t row = candidates[i];
    phrase.ClearPositions();
    for (uint32_t word = 0; word < lists.size(); ++word) {
      lists[word].AppendPositions(row, phrase.positions(word));
    }
    for (; prefix != prefix_occurrences.end() && *prefix >> 32 == row; ++prefix) {
      phrase.positions(lists.size()).push_back(static_cast<uint32_t>(*prefix));
    }
    if (phrase.Occurs()) candidates[kept++] = row;
  }
  candidates.resize(kept);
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
