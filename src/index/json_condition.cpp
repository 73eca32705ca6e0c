#include "index/json_condition.h"

#include "index/searched_text.h"
#include "pg/guard.h"
#include "text/search/json_query.h"
#include "text/search/token_search.h"
#include "text/token.h"

namespace columnar {
namespace {

// A common key is a column of its own, which the scan reads at little cost.
constexpr double kJsonWorthPerRow = 0.05;

std::vector<std::string> KeysOfTextArray(Datum array) {
  std::vector<std::string> keys;
  pg::Call([&] {
    ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(array), 0, nullptr);
    for (NullableDatum element; array_iterate(elements, &element.value, &element.isnull);) {
      const std::string_view key = element.isnull ? "" : VarlenaBytes(element.value);
      if (!element.isnull) keys.emplace_back(key);
    }
  });
  return keys;
}

}  // namespace

bool IsJsonSearchFunction(Oid function) {
  return function == F_JSONB_CONTAINS || function == F_JSONB_EQ || function == F_JSONB_EXISTS ||
         function == F_JSONB_EXISTS_ANY || function == F_JSONB_EXISTS_ALL;
}

Condition JsonCondition(const IndexedColumn& column, std::span<const std::string> keys,
                        Oid function, Datum value, bool negated) {
  constexpr size_t kMostKeys = 256;
  const Analysis analysis = column.spec.analysis.value_or(Analysis());
  const auto bytes = [value] { return pg::Call([&] { return VarlenaBytes(value); }); };
  if (function == F_JSONB_CONTAINS || function == F_JSONB_EQ) {
    return NarrowByDocuments(column, JsonContains(keys, bytes(), analysis), negated);
  }
  const std::vector<std::string> wanted =
      function == F_JSONB_EXISTS ? std::vector{std::string(bytes())} : KeysOfTextArray(value);
  // A missing path makes it NULL, which its negation must not take for false.
  if (wanted.empty() || wanted.size() > kMostKeys || (negated && !keys.empty())) return {};
  bool is_exact = true;
  std::vector<QueryNode> tests;
  for (const std::string& key : wanted) {
    bool is_key_exact = false;
    tests.push_back(JsonHasKey(keys, key, analysis, is_key_exact));
    is_exact &= is_key_exact;
  }
  QueryNode query =
      (function == F_JSONB_EXISTS_ALL ? QueryNode::AllOf : QueryNode::AnyOf)(std::move(tests));
  const SearchCaveats caveats = {.only_narrows = !is_exact,
                                 .doubtful_flags = Token::kAltered,
                                 .worth_per_row = kJsonWorthPerRow};
  return SearchCondition(column, std::make_unique<TokenSearch>(std::move(query), caveats), negated,
                         is_exact);
}

Condition JsonPathCondition(const IndexedColumn& column, std::span<const std::string> keys) {
  return NarrowByDocuments(column, JsonHasPath(keys), /*negated=*/false);
}

Condition NarrowByDocuments(const IndexedColumn& column, QueryNode query, bool negated) {
  const SearchCaveats caveats = {.only_narrows = true, .worth_per_row = kJsonWorthPerRow};
  return SearchCondition(column, std::make_unique<TokenSearch>(std::move(query), caveats), negated,
                         /*settles=*/false);
}

}  // namespace columnar
