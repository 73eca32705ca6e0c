#include "text/matcher.h"

#include <algorithm>
#include <optional>

namespace columnar {
namespace {

size_t SieveHash(std::string_view token) {
  return static_cast<uint8_t>(token.front()) * size_t{521} +
         static_cast<uint8_t>(token.back()) * size_t{13} + token.size();
}

using NeededStrings = std::optional<std::vector<std::string>>;

size_t ShortestOf(const NeededStrings& strings) {
  size_t shortest = strings ? SIZE_MAX : 0;
  if (!strings) return shortest;
  for (const std::string& string : *strings) shortest = std::min(shortest, string.size());
  return shortest;
}

// Strings of which a text that matches holds one, if there are such.
NeededStrings StringsNeededBy(const QueryNode& node) {
  NeededStrings best;
  const auto consider = [&](NeededStrings strings) {
    if (ShortestOf(strings) > ShortestOf(best)) best = std::move(strings);
  };
  if (node.kind == QueryNode::Kind::kOr) {
    best.emplace();
    for (const QueryNode& child : node.children) {
      const NeededStrings strings = StringsNeededBy(child);
      if (!strings) return std::nullopt;
      best->insert(best->end(), strings->begin(), strings->end());
    }
  } else if (node.kind == QueryNode::Kind::kRegexp) {
    if (node.regexp->NeedsALiteral()) best = node.regexp->literals();
  } else if (node.kind != QueryNode::Kind::kNot) {
    for (const TokenPattern& token : node.tokens) consider(std::vector{token.text});
    for (const QueryNode& child : node.children) consider(StringsNeededBy(child));
  }
  return best;
}

}  // namespace

Matcher::Matcher(const BoundQuery& query)
    : query_(CompileQuery(query)), tokenizer_(query.analysis) {
  // A token is a stretch of the text, unless characters in it have become spaces.
  const NeededStrings needed = StringsNeededBy(query_);
  if (needed && !query.analysis.has_char_filter()) text_sieve_ = SubstringSieve(*needed);
  AddTests(query_);
  std::ranges::sort(anchors_, {}, &Anchor::token);
  is_true_without_leaves_ = IsTrue(0);
}

uint32_t Matcher::AddTests(const QueryNode& node) {
  const auto test = static_cast<uint32_t>(tests_.size());
  tests_.push_back({&node, {}});
  has_negation_ |= node.kind == QueryNode::Kind::kNot;
  if (node.kind == QueryNode::Kind::kNear) {
    AddNearTest(test);
  } else if (node.kind == QueryNode::Kind::kSequence || node.kind == QueryNode::Kind::kRegexp) {
    const auto longest = std::ranges::max_element(node.tokens, {}, [](const TokenPattern& token) {
      return token.is_whole() ? token.text.size() + token.is_joined : 0;
    });
    if (longest == node.tokens.end() || !longest->is_whole()) {
      unanchored_.push_back(test);
    } else {
      anchors_.push_back(
          {longest->text, static_cast<uint32_t>(longest - node.tokens.begin()), test});
      token_sieve_[SieveHash(longest->text) % kSieveBits] = true;
    }
  } else {
    for (const QueryNode& child : node.children) {
      const uint32_t added = AddTests(child);
      tests_[test].children.push_back(added);
    }
  }
  return test;
}

void Matcher::AddNearTest(uint32_t test) {
  const QueryNode& node = *tests_[test].node;
  std::vector<const TokenSequence*> words;
  Phrase phrase = {{}, node.slop, node.ordered};
  for (const QueryNode& word : node.children) {
    const auto same =
        std::ranges::find_if(words, [&](auto* known) { return *known == word.tokens; });
    phrase.words.push_back(same - words.begin());
    if (same == words.end()) words.push_back(&word.tokens);
  }
  near_tests_.push_back({test, std::move(words), PhraseFinder(phrase)});
}

bool Matcher::Matches(std::string_view text) {
  pacer_.Step(text.size());
  if (query_.kind <= QueryNode::Kind::kOr && query_.children.empty())
    return is_true_without_leaves_;
  if (!text_sieve_.MayHold(text)) return false;
  ++value_number_;
  bool is_true = is_true_without_leaves_;
  tokenizer_.AnyReading(text, [&](std::span<const Token> tokens) {
    if (FindLeaves(tokens)) {
      pacer_.Step(tests_.size());
      is_true = IsTrue(0);
    }
    return is_true && !has_negation_;
  });
  return is_true;
}

bool Matcher::IsTrue(uint32_t test) const {
  const std::vector<uint32_t>& children = tests_[test].children;
  const auto is_true = [this](uint32_t child) { return IsTrue(child); };
  switch (tests_[test].node->kind) {
    case QueryNode::Kind::kAnd:
      return std::ranges::all_of(children, is_true);
    case QueryNode::Kind::kOr:
      return std::ranges::any_of(children, is_true);
    case QueryNode::Kind::kNot:
      return !IsTrue(children[0]);
    default:
      return tests_[test].last_value_with_it == value_number_;
  }
}

bool Matcher::FindLeaves(std::span<const Token> tokens) {
  bool found_any = false;
  const auto look_for = [&](uint32_t number, auto occurs) {
    Test& test = tests_[number];
    if (test.last_value_with_it == value_number_ || !occurs(*test.node)) return;
    test.last_value_with_it = value_number_;
    found_any = true;
  };
  for (size_t at = 0; at < tokens.size() && !anchors_.empty(); ++at) {
    pacer_.Step();
    const std::string_view token = tokenizer_.TextOf(tokens[at]);
    if (!token_sieve_[SieveHash(token) % kSieveBits]) continue;
    for (auto next = std::ranges::lower_bound(anchors_, token, {}, &Anchor::token);
         next != anchors_.end() && next->token == token; ++next) {
      const Anchor& anchor = *next;
      pacer_.Step();
      look_for(anchor.test, [&](const QueryNode& leaf) {
        return at >= anchor.place && HasSequenceAt(leaf.tokens, tokens, at - anchor.place);
      });
    }
  }
  for (const uint32_t test : unanchored_) {
    look_for(test, [&](const QueryNode& leaf) { return HasLeaf(leaf, tokens); });
  }
  for (NearTest& near : near_tests_) {
    look_for(near.test, [&](const QueryNode&) { return HasNearWords(near, tokens); });
  }
  return found_any;
}

bool Matcher::HasSequenceAt(const TokenSequence& sequence, std::span<const Token> tokens,
                            size_t start) {
  if (start + sequence.size() > tokens.size()) return false;
  return std::ranges::all_of(sequence, [&](const TokenPattern& pattern) {
    pacer_.Step();
    const Token token = tokens[start++];
    const std::string_view text = tokenizer_.TextOf(token);
    return pattern.Accepts(text) && (token.is_joined() || pattern.AcceptsUnjoined(text));
  });
}

bool Matcher::HasLeaf(const QueryNode& leaf, std::span<const Token> tokens) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (leaf.regexp == nullptr) {
      if (HasSequenceAt(leaf.tokens, tokens, at)) return true;
      continue;
    }
    if (leaf.regexp->Matches(tokenizer_.TextOf(tokens[at]))) return true;
    if (size_t end = at; !tokens[at].is_joined()) {
      const Token word = Tokenizer::NextWord(tokens, end);
      if (end > at + 1 && leaf.regexp->Matches(tokenizer_.TextOf(word))) return true;
    }
  }
  return false;
}

bool Matcher::HasNearWords(NearTest& near, std::span<const Token> tokens) {
  near.finder.ClearPositions();
  for (uint32_t word = 0; word < near.words.size(); ++word) {
    Buffer<uint32_t>& positions = near.finder.positions(word);
    uint32_t position = 0;
    for (size_t at = 0; at < tokens.size(); ++at) {
      position += !tokens[at].is_joined();
      if (HasSequenceAt(*near.words[word], tokens, at)) positions.push_back(position);
    }
    if (positions.empty()) return false;
  }
  return near.finder.Occurs();
}

}  // namespace columnar
