#include "vector/kernels/regex/finder.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/assertion.h"
#include "base/cancel.h"

namespace columnar::regex {
namespace {

// The length of every path through the automaton, if they have one.
std::optional<size_t> FixedLength(const Nfa& nfa) {
  std::vector<size_t> depths(nfa.states.size(), kNowhere);
  std::vector<uint32_t> pending = {nfa.first};
  depths[nfa.first] = 0;
  while (!pending.empty()) {
    const uint32_t state = pending.back();
    pending.pop_back();
    for (const Nfa::Arc arc : nfa.states[state].arcs) {
      if (depths[arc.to] == kNowhere) {
        depths[arc.to] = depths[state] + 1;
        pending.push_back(arc.to);
      }
      if (depths[arc.to] != depths[state] + 1) return std::nullopt;
    }
  }
  // Two of the characters are those around the match.
  return depths[nfa.last] == kNowhere ? std::nullopt : std::optional(depths[nfa.last] - 2);
}

struct Frontier {
  std::set<uint32_t> states;
  std::set<Color> colors;  // that lead to them
};

Frontier Advance(const Nfa& nfa, const std::set<uint32_t>& from) {
  Frontier next;
  for (const uint32_t state : from) {
    for (const Nfa::Arc arc : nfa.states[state].arcs) {
      next.states.insert(arc.to);
      next.colors.insert(arc.color);
    }
  }
  return next;
}

}  // namespace

Finder::Node::Node(const Part& source, Palette& palette)
    : part(&source), dfa(source.nfa, palette), characters(FixedLength(source.nfa)) {
  for (const Part& inner : source.parts) nodes.emplace_back(inner, palette);
}

Finder::Finder(Program program)
    : program_(std::move(program)),
      whole_(program_.whole, program_.palette),
      search_(program_.search, program_.palette),
      spans_(program_.captures + 1) {
  StudyStart();
}

void Finder::StudyStart() {
  constexpr size_t kLongestPrefix = 32;
  const Nfa& nfa = program_.whole.nfa;
  const Palette& palette = program_.palette;
  const Frontier before = Advance(nfa, {nfa.first});
  is_anchored_ = std::ranges::none_of(before.colors, [&](Color color) {
    return color == kAnyCharacter || palette.colors[color].is_character;
  });
  Frontier next = Advance(nfa, before.states);
  may_be_empty_ = next.states.contains(nfa.last);
  for (size_t byte = 0; byte < may_start_.size(); ++byte) {
    const Color color = palette.of_byte[byte];
    may_start_[byte] = !palette.encoding.IsFollower(static_cast<char>(byte)) &&
                       (std::cmp_equal(color, palette.colors.size()) ||
                        next.colors.contains(color) || next.colors.contains(kAnyCharacter));
  }
  for (; prefix_.size() < kLongestPrefix && next.colors.size() == 1 &&
         !next.states.contains(nfa.last);
       next = Advance(nfa, next.states)) {
    const Color color = *next.colors.begin();
    if (color == kAnyCharacter || palette.colors[color].only_byte < 0) break;
    prefix_ += static_cast<char>(palette.colors[color].only_byte);
  }
}

inline size_t Finder::NextStart(std::string_view text, size_t from) const {
  if (is_anchored_) return from == 0 ? 0 : kNowhere;
  if (may_be_empty_) return from <= text.size() ? from : kNowhere;
  if (!prefix_.empty()) return FindText(text, from, prefix_);
  for (;; CheckForCancel()) {
    const size_t pause = std::min(text.size(), from + Dfa::kEffortBetweenChecks);
    for (; from < pause; ++from) {
      if (may_start_[static_cast<uint8_t>(text[from])]) return from;
    }
    if (from >= text.size()) return kNowhere;
  }
}

bool Finder::Matches(std::string_view text) {
  const size_t start = NextStart(text, 0);
  return start != kNowhere && search_.Shortest(text, start, start, text.size()).end != kNowhere;
}

// Trying each likely start is quickest, unless failures are many or read far. Then a search tells
// whether a match is to come, and from where to go on.
Span Finder::Find(std::string_view text, size_t from) {
  // In the bytes that a search would read in the same time.
  constexpr size_t kEffortOfAStart = 12;
  constexpr size_t kFreeEffort = 24;
  size_t wasted = 0;
  bool match_is_ahead = false;
  for (size_t start = NextStart(text, from); start != kNowhere;) {
    const Dfa::Walk walk = whole_.part->prefers_short
                               ? whole_.dfa.Shortest(text, start, start, text.size())
                               : whole_.dfa.Longest(text, start, text.size());
    if (walk.end != kNowhere) return {start, walk.end};
    wasted += kEffortOfAStart + walk.reached - start;
    start = NextStart(text, encoding().Next(text, start));
    if (match_is_ahead || start == kNowhere || wasted < kFreeEffort + (start - from) / 2) {
      continue;
    }
    const Dfa::Walk search = search_.Shortest(text, start, start, text.size());
    if (search.end == kNowhere) break;
    match_is_ahead = true;
    start = NextStart(text, search.idle);
  }
  return {};
}

Span Finder::FindNext(std::string_view text, Span previous) {
  return Find(text,
              previous.begin == previous.end ? encoding().Next(text, previous.end) : previous.end);
}

const std::vector<Span>& Finder::Capture(std::string_view text, Span match) {
  std::ranges::fill(spans_, Span());
  spans_[0] = match;
  Dissect(whole_, text, match);
  return spans_;
}

// `node` matches `span`.
void Finder::Dissect(Node& node, std::string_view text, Span span) {
  if (node.part->capture > 0) spans_[node.part->capture] = span;
  const auto fits = [&](Node& inner) {
    return inner.dfa.Longest(text, span.begin, span.end).end == span.end;
  };
  switch (node.part->kind) {
    case Part::Kind::kLeaf:
      return;
    case Part::Kind::kSequence: {
      const size_t middle = Split(node.nodes[0], node.nodes[1], text, span);
      Dissect(node.nodes[0], text, {span.begin, middle});
      return Dissect(node.nodes[1], text, {middle, span.end});
    }
    case Part::Kind::kChoice:
      return Dissect(*std::find_if(node.nodes.begin(), node.nodes.end() - 1, fits), text, span);
    case Part::Kind::kOptional: {
      Node& inner = node.nodes[0];
      if (span.begin < span.end || (!inner.part->prefers_short && fits(inner))) {
        Dissect(inner, text, span);
      }
    }
  }
}

// The left part takes as much, or as little, as leaves a match for the right one.
size_t Finder::Split(Node& left, Node& right, std::string_view text, Span span) {
  if (left.characters) return encoding().Forward(text, span.begin, *left.characters);
  if (right.characters) return encoding().Back(text, span.end, *right.characters);
  const bool is_short = left.part->prefers_short;
  Dfa::Walk walk = is_short ? left.dfa.Shortest(text, span.begin, span.begin, span.end)
                            : left.dfa.Longest(text, span.begin, span.end);
  while (walk.end != kNowhere && (is_short || walk.has_other_ends) &&
         right.dfa.Longest(text, walk.end, span.end).end != span.end) {
    walk = is_short ? left.dfa.Shortest(text, span.begin, walk.end + 1, span.end)
                    : left.dfa.Longest(text, span.begin, encoding().Previous(text, walk.end));
  }
  COLUMNAR_ASSERT(walk.end != kNowhere);
  return std::min(walk.end, span.end);
}

}  // namespace columnar::regex
