#include "text/search/value_search.h"

#include <algorithm>

#include "base/cancel.h"
#include "text/part/value_term.h"

namespace columnar {
namespace {

void CollectWholeTexts(const QueryNode& leaf, part::TermCursor& cursor, RowCollector& rows) {
  const auto with_prefix = [&](std::string_view prefix, auto visit) {
    for (bool more = cursor.Seek(prefix); more && cursor.term().starts_with(prefix);
         more = cursor.Next())
      visit();
  };
  const auto add = [&] { rows.Add(cursor.info()); };
  if (leaf.regexp == nullptr) {
    const TokenPattern& token = leaf.tokens[0];
    if (token.ends_token && cursor.Find(token.text)) add();
    with_prefix(token.ends_token ? token.text + '\0' : token.text, add);
    return;
  }
  const TokenRegexp& regexp = *leaf.regexp;
  const auto add_if_matching = [&] {
    const std::string_view token = TokenOfTextTerm(cursor.term());
    if (!regexp.CanMatch(token)) return rows.Add(cursor.info(), /*are_sure=*/false);
    if (!token.empty() && regexp.Matches(token)) add();
  };
  if (!regexp.token_prefix().empty()) return with_prefix(regexp.token_prefix(), add_if_matching);
  cursor.Scan([&](CharacterSet characters) { return regexp.MayMatchWithin(characters); },
              add_if_matching);
}

Hits FindWholeTexts(const RunReader& run, const QueryNode& node, part::TermCursor& cursor) {
  CheckForCancel();
  if (node.kind == QueryNode::Kind::kSequence || node.kind == QueryNode::Kind::kRegexp) {
    RowCollector rows(run);
    CollectWholeTexts(node, cursor, rows);
    return rows.Take();
  }
  const bool needs_all = node.kind == QueryNode::Kind::kAnd;
  Hits hits = needs_all ? Hits::All(run.rows(), /*are_sure=*/true) : Hits(run.rows());
  for (const QueryNode& child : node.children) {
    const Hits found = FindWholeTexts(run, child, cursor);
    needs_all ? hits.IntersectWith(found) : hits.UniteWith(found);
  }
  if (node.kind == QueryNode::Kind::kNot) hits.Negate();
  return hits;
}

}  // namespace

RangeSearch::RangeSearch(std::vector<TermRange> ranges) : ranges_(std::move(ranges)) {
  std::sort(ranges_.begin(), ranges_.end(),
            [](const TermRange& a, const TermRange& b) { return a.begin < b.begin; });
}

Hits RangeSearch::Find(const RunReader& run) {
  part::TermCursor cursor = run.Terms();
  RowCollector collector(run);
  bool started = false;
  for (const TermRange& range : ranges_) {
    // The ranges are sorted, so the terms that the cursor has passed are collected or unwanted.
    if ((!started || cursor.term() < range.begin) && !cursor.Seek(range.begin)) break;
    started = true;
    while (!range.end || cursor.term() < *range.end) {
      collector.Add(cursor.info());
      if (!cursor.Next()) return collector.Take();
    }
  }
  return collector.Take();
}

Hits NullSearch::Find(const RunReader& run) {
  Hits hits(run.rows());
  run.AddNullRowsTo(hits.Rows(/*are_sure=*/true));
  return hits;
}

Hits WholeTextSearch::Find(const RunReader& run) {
  part::TermCursor cursor = run.Terms();
  return FindWholeTexts(run, query_, cursor);
}

}  // namespace columnar
