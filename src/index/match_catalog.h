#pragma once

// Recognises and finds the SQL objects of text search. Nothing is cached, so nothing goes stale.
// These call PostgreSQL unguarded.

#include <optional>

#include "pg/postgres.h"
#include "text/match_query.h"

namespace columnar {

// The kind of match that a type stands for. Absent for match_query, whose values say it themselves.
using DeclaredKind = std::optional<MatchKind>;

// One of the boolean functions behind @@, or its twin that takes the query as text.
struct MatchFunction {
  DeclaredKind kind;
  Oid schema = InvalidOid;
  Oid operand_type = InvalidOid;  // text, or our domain over jsonb
};

std::optional<MatchFunction> FindMatchFunction(Oid function);
// Whether `function` is implemented by this C function.
bool HasSymbol(Oid function, const char* symbol);
// with_parser and tokenize.
bool TakesParserArguments(Oid function);
// Whether it is match_query.
bool IsBoundQueryType(Oid type);
// Throws if `type` is not one of the match types.
DeclaredKind KindOfMatchType(Oid type);

Oid MatchType(Oid schema, DeclaredKind kind);
Oid MatchOperator(Oid schema, Oid operand_type, DeclaredKind kind);
// `query_type` is a match type, or anyarray.
Oid WithParserFunction(Oid schema, Oid query_type);

// An operator, a function call or an ANY or ALL that applies a MatchFunction.
struct MatchPredicate {
  MatchFunction function;
  Expr* operand = nullptr;
  Expr* query = nullptr;  // an array if the node is a ScalarArrayOpExpr
};

std::optional<MatchPredicate> AsMatchPredicate(Node* node);

// A value of a match type, with the default parser unless it names one. Calls nothing that jumps.
BoundQuery QueryOfValue(DeclaredKind kind, std::string_view value);

}  // namespace columnar
