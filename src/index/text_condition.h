#pragma once

// Predicates on text, for an index of its tokens. `keys` lead to the text if the index has whole
// jsonb documents. These throw rather than jump, but for WithoutCaseFunction.

#include <optional>
#include <span>
#include <string>

#include "index/condition.h"
#include "index/match_catalog.h"
#include "text/search/like_query.h"

namespace columnar {

// `column` has text, not documents.
std::unique_ptr<RunSearch> MakeMatchSearch(const IndexedColumn& column, QueryNode query);

Condition MatchCondition(const IndexedColumn& column, std::span<const std::string> keys,
                         DeclaredKind kind, Datum query, bool negated);

// Looks through lower() or upper(), and says which it was.
Expr* WithoutCaseFunction(Expr* operand, LikeCase& folding);

// One of PostgreSQL's own operators on text.
struct TextTest {
  enum class Syntax : uint8_t { kEqual, kPrefix, kLike, kRegex };

  Syntax syntax;
  Oid collation;
  bool ignores_case;
  // What the operand's function has done to the indexed text.
  LikeCase folding;

  // Nothing if an index of tokens cannot narrow it.
  static std::optional<TextTest> Of(Oid function, Oid collation, LikeCase folding);
};

Condition TextCondition(const IndexedColumn& column, std::span<const std::string> keys,
                        const TextTest& test, Datum value, bool negated);

}  // namespace columnar
