#include "index/text_condition.h"

#include <algorithm>

#include "index/json_condition.h"
#include "index/searched_text.h"
#include "pg/compat_search.h"
#include "pg/guard.h"
#include "text/characters.h"
#include "text/search/json_query.h"
#include "text/search/value_search.h"
#include "vector/kernels/regex/required_literal.h"

namespace columnar {
namespace {

// Turkish lower-cases I and a combining dot to one letter, which no term has, and Lithuanian adds
// and drops such dots. Calls PostgreSQL unguarded.
bool HasPlainCases(Oid collation) {
  return OidIsValid(collation) && str_tolower("I", 1, collation)[0] == 'i' &&
         std::strlen(str_tolower("I\u0300", 3, collation)) == 3;
}

std::string AsLikeLiteral(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (c == '%' || c == '_' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern;
}

// (a|b) as a|b
std::string_view WithoutOuterGroup(std::string_view regex) {
  const bool is_group = regex.starts_with('(') && regex.ends_with(')') &&
                        !regex.starts_with("(?") && !regex.starts_with("(*") &&
                        regex.find_first_of("()[\\", 1) == regex.size() - 1;
  return is_group ? regex.substr(1, regex.size() - 2) : regex;
}

// LIKE patterns, one of which every passing value matches. Sets `are_exact` if no other value does.
std::vector<std::string> LikePatternsOf(TextTest::Syntax syntax, std::string_view value,
                                        bool& are_exact) {
  are_exact = true;
  if (syntax == TextTest::Syntax::kLike) return {std::string(value)};
  if (syntax == TextTest::Syntax::kEqual) return {AsLikeLiteral(value)};
  if (syntax == TextTest::Syntax::kPrefix) return {AsLikeLiteral(value) + '%'};
  std::vector<std::string> patterns;
  std::string alternatives;
  for (const std::string& literal : RequiredLiterals(WithoutOuterGroup(value))) {
    alternatives.append(alternatives.empty() ? "" : "|").append(literal);
    patterns.push_back('%' + AsLikeLiteral(literal) + '%');
  }
  are_exact = alternatives == WithoutOuterGroup(value);
  return patterns;
}

}  // namespace

std::unique_ptr<RunSearch> MakeMatchSearch(const IndexedColumn& column, QueryNode query) {
  if (column.spec.HasWholeValues()) return std::make_unique<WholeTextSearch>(std::move(query));
  return std::make_unique<TokenSearch>(std::move(query));
}

Condition MatchCondition(const IndexedColumn& column, std::span<const std::string> keys,
                         DeclaredKind kind, Datum query, bool negated) {
  const BoundQuery bound = QueryOfValue(kind, pg::Call([&] { return VarlenaBytes(query); }));
  if (column.spec.analysis != bound.analysis) return {};
  QueryNode node = CompileQuery(bound);
  if (column.spec.has_documents)
    return NarrowByDocuments(column, JsonTextHas(keys, std::move(node)), negated);
  const bool settles = column.spec.HasPositions() || !node.NeedsPositions();
  return SearchCondition(column, MakeMatchSearch(column, std::move(node)), negated, settles);
}

Expr* WithoutCaseFunction(Expr* operand, LikeCase& folding) {
  Expr* plain = WithoutRelabeling(operand);
  if (!IsA(plain, FuncExpr)) return operand;
  const FuncExpr* call = castNode(FuncExpr, plain);
  if ((call->funcid != F_LOWER_TEXT && call->funcid != F_UPPER_TEXT) || !IsSearchableEncoding() ||
      !HasPlainCases(call->inputcollid))
    return operand;
  folding = call->funcid == F_LOWER_TEXT ? LikeCase::kLowered : LikeCase::kRaised;
  return static_cast<Expr*>(linitial(call->args));
}

std::optional<TextTest> TextTest::Of(Oid function, Oid collation, LikeCase folding) {
  TextTest test = {Syntax::kEqual, collation,
                   function == F_TEXTICLIKE || function == F_TEXTICREGEXEQ, folding};
  if (function == F_TEXTLIKE || function == F_TEXTICLIKE) {
    test.syntax = Syntax::kLike;
  } else if (function == F_TEXTREGEXEQ || function == F_TEXTICREGEXEQ) {
    test.syntax = Syntax::kRegex;
  } else if (function == F_STARTS_WITH) {
    test.syntax = Syntax::kPrefix;
  } else if (function != F_TEXTEQ) {
    return std::nullopt;
  }
  const bool is_plain = OidIsValid(collation) && pg::Call([&] {
                          return get_collation_isdeterministic(collation) &&
                                 (!test.ignores_case || HasPlainCases(collation));
                        });
  return is_plain ? std::optional(test) : std::nullopt;
}

Condition TextCondition(const IndexedColumn& column, std::span<const std::string> keys,
                        const TextTest& test, Datum value, bool negated) {
  constexpr size_t kMostBranches = 64;
  const Analysis analysis = column.spec.analysis.value_or(Analysis());
  const std::string_view text = pg::Call([&]() -> std::string_view {
    const std::string_view bytes = VarlenaBytes(value);
    // A malformed pattern is an error even if no row has its literal.
    if (test.syntax == TextTest::Syntax::kRegex) {
      DirectFunctionCall2Coll(test.ignores_case ? texticregexeq : textregexeq, test.collation,
                              CStringGetTextDatum(""), value);
    }
    const bool is_ilike = test.ignores_case && test.syntax == TextTest::Syntax::kLike;
    return is_ilike ? str_tolower(bytes.data(), bytes.size(), test.collation) : bytes;
  });
  const bool is_folded = test.folding != LikeCase::kKept;
  if (column.spec.has_documents && test.syntax == TextTest::Syntax::kEqual && !is_folded) {
    return NarrowByDocuments(column, JsonTextEquals(keys, text, analysis), negated);
  }
  if (analysis.parser() == Parser::kNone) return {};

  bool are_exact = false;
  std::vector<std::string> patterns = LikePatternsOf(test.syntax, text, are_exact);
  if (patterns.empty() || patterns.size() > kMostBranches) return {};
  const LikeCase like_case = is_folded || !test.ignores_case ? test.folding : LikeCase::kLowered;
  std::vector<QueryNode> branches;
  SearchCaveats caveats;
  for (std::string& pattern : patterns) {
    if (test.ignores_case) std::ranges::transform(pattern, pattern.begin(), AsciiLower);
    std::optional<LikeQuery> like = QueryForLike(pattern, like_case, analysis);
    if (!like) return {};
    are_exact &= !like->caveats.only_narrows;
    caveats = like->caveats;
    branches.push_back(std::move(like->query));
  }
  QueryNode query = QueryNode::AnyOf(std::move(branches));
  if (column.spec.has_documents) {
    return caveats.fold_terms
               ? Condition()
               : NarrowByDocuments(column, JsonTextHas(keys, std::move(query)), negated);
  }
  caveats.only_narrows = !are_exact;
  return SearchCondition(column, std::make_unique<TokenSearch>(std::move(query), caveats), negated,
                         are_exact);
}

}  // namespace columnar
