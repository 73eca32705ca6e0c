#include "text/search/json_query.h"

#include "segment/jsonb.h"
#include "text/part/json_terms.h"
#include "text/tokenizer.h"

namespace columnar {
namespace {

// More would hardly narrow the rows further.
constexpr size_t kMostJsonTokens = 16;
constexpr size_t kMostJsonValues = 16;

part::JsonPathTerm PathOfKeys(std::span<const std::string> keys) {
  part::JsonPathTerm path;
  for (const std::string& key : keys) path = path.Key(key);
  return path;
}

QueryNode PathWord(std::string word) { return QueryNode::Sequence({{std::move(word)}}); }

QueryNode ValueAt(const part::JsonPathTerm& path, std::string_view text, Tokenizer& tokenizer) {
  TokenSequence sequence = {{path.text()}};
  for (const Token token : tokenizer.Tokenize(text)) {
    if (sequence.size() > kMostJsonTokens) break;
    sequence.push_back({std::string(tokenizer.TextOf(token)), token.is_joined()});
  }
  return QueryNode::Sequence(std::move(sequence));
}

// A value's text is not in the index if it is a container, or a huge number.
QueryNode OrWithoutText(const part::JsonPathTerm& path, QueryNode query) {
  return QueryNode::AnyOf(
      {std::move(query), PathWord(path.OfContainer()), PathWord(path.OfOpaqueValue())});
}

QueryNode ScalarAt(const part::JsonPathTerm& path, jsonb::Value value, Tokenizer& tokenizer) {
  const std::optional<std::string> text = part::TextOfJsonScalar(value);
  if (!text) return PathWord(path.text());
  if (value.type != jsonb::Type::kNumber) return ValueAt(path, *text, tokenizer);
  return QueryNode::AnyOf(
      {ValueAt(path, part::WholePartOf(*text), tokenizer), PathWord(path.OfOpaqueValue())});
}

void AddContained(const part::JsonPathTerm& path, jsonb::Value value, Tokenizer& tokenizer,
                  std::vector<QueryNode>& required, size_t depth) {
  if (value.type != jsonb::Type::kContainer)
    return required.push_back(ScalarAt(path, value, tokenizer));
  Buffer<jsonb::Value> children;
  if (depth < kMostJsonValues) jsonb::ListChildren(value.bytes, children);
  if (children.empty()) required.push_back(PathWord(path.OfContainer()));
  const size_t keys = jsonb::IsObject(value) ? children.size() / 2 : 0;
  for (size_t i = keys; i < children.size() && required.size() < kMostJsonValues; ++i) {
    AddContained(keys > 0 ? path.Key(children[i - keys].bytes) : path.Element(), children[i],
                 tokenizer, required, depth + 1);
  }
}

// A key's text lacks much that its document has.
QueryNode WithoutNegations(QueryNode query) {
  if (query.kind == QueryNode::Kind::kNot) return QueryNode::AllOf({});
  for (QueryNode& child : query.children) child = WithoutNegations(std::move(child));
  return query;
}

}  // namespace

QueryNode JsonHasPath(std::span<const std::string> keys) {
  return PathWord(PathOfKeys(keys).text());
}

QueryNode JsonHasKey(std::span<const std::string> keys, std::string_view key,
                     const Analysis& analysis, bool& is_exact) {
  const part::JsonPathTerm path = PathOfKeys(keys);
  Tokenizer tokenizer(analysis);
  QueryNode as_string = ValueAt(path, key, tokenizer);
  is_exact = path.Key(key).is_unique() && as_string.tokens.size() > 1;
  return QueryNode::AnyOf({PathWord(path.Key(key).text()), std::move(as_string),
                           ValueAt(path.Element(), key, tokenizer)});
}

QueryNode JsonContains(std::span<const std::string> keys, std::string_view contained,
                       const Analysis& analysis) {
  const part::JsonPathTerm path = PathOfKeys(keys);
  const jsonb::Value value = jsonb::Root(contained);
  Tokenizer tokenizer(analysis);
  // An array contains each of its scalars.
  if (value.type != jsonb::Type::kContainer) {
    return QueryNode::AnyOf(
        {ScalarAt(path, value, tokenizer), ScalarAt(path.Element(), value, tokenizer)});
  }
  std::vector<QueryNode> required;
  AddContained(path, value, tokenizer, required, 0);
  return QueryNode::AllOf(std::move(required));
}

QueryNode JsonTextEquals(std::span<const std::string> keys, std::string_view text,
                         const Analysis& analysis) {
  const part::JsonPathTerm path = PathOfKeys(keys);
  Tokenizer tokenizer(analysis);
  return OrWithoutText(path, ValueAt(path, text, tokenizer));
}

QueryNode JsonTextHas(std::span<const std::string> keys, QueryNode query) {
  const part::JsonPathTerm path = PathOfKeys(keys);
  return OrWithoutText(
      path, QueryNode::AllOf({WithoutNegations(std::move(query)), PathWord(path.text())}));
}

}  // namespace columnar
