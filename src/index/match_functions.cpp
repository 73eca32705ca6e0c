// The SQL functions of text search, which work on any table.

#include <map>
#include <string>

#include "index/match_catalog.h"
#include "index/searched_text.h"
#include "pg/memory.h"
#include "text/matcher.h"

namespace columnar {
namespace {

bool HasConstantQuery(Node* call) {
  return call != nullptr && IsA(call, OpExpr) && IsA(lsecond(castNode(OpExpr, call)->args), Const);
}

// Keeps several queries ready, because a join or an array goes round them for every row.
class MatchCall {
 public:
  explicit MatchCall(FmgrInfo* function)
      : function_(pg::Call([&] { return FindMatchFunction(function->fn_oid).value(); })),
        is_constant_(HasConstantQuery(function->fn_expr)) {}

  bool takes_text() const { return function_.operand_type == TEXTOID; }

  Matcher& MatcherFor(std::string_view query) {
    constexpr size_t kMostMatchers = 64;
    if (is_constant_ && !matchers_.empty()) return matchers_.begin()->second;
    if (const auto found = matchers_.find(query); found != matchers_.end()) return found->second;
    if (matchers_.size() == kMostMatchers) matchers_.clear();
    return matchers_.emplace(query, QueryOfValue(function_.kind, query)).first->second;
  }

 private:
  MatchFunction function_;
  bool is_constant_;
  std::map<std::string, Matcher, std::less<>> matchers_;
};

// The arguments that follow the first in tokenize() and with_parser().
struct ParserArguments {
  explicit ParserArguments(FunctionCallInfo fcinfo)
      : parser(VarlenaBytes(PG_GETARG_DATUM(1))),
        lower_case(PG_GETARG_BOOL(2)),
        stopwords(VarlenaBytes(PG_GETARG_DATUM(3))),
        char_filter(VarlenaBytes(PG_GETARG_DATUM(4))) {}

  Analysis ToAnalysis() const {
    RequireSearchableEncoding();
    return Analysis(parser, lower_case, stopwords, char_filter);
  }

  std::string_view parser;
  bool lower_case;
  std::string_view stopwords;
  std::string_view char_filter;
};

Datum BindQueryValue(DeclaredKind kind, const ParserArguments& arguments, Datum query) {
  const std::string_view text = VarlenaBytes(query);
  BoundQuery bound = QueryOfValue(kind, text);
  bound.analysis = arguments.ToAnalysis();
  const std::string serialized = bound.Serialize();
  return pg::Call([&] { return MakeVarlena(serialized); });
}

// For a function that returns a match type.
Datum CheckedQueryValue(FunctionCallInfo call, Datum text) {
  const DeclaredKind kind = KindOfMatchType(get_func_rettype(call->flinfo->fn_oid));
  const std::string_view bytes = VarlenaBytes(text);
  const BoundQuery query = QueryOfValue(kind, bytes);
  if (kind) ValidateQueryText(query.kind, query.text);
  return text;
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_match_in) {
  return CheckedQueryValue(fcinfo, CStringGetTextDatum(PG_GETARG_CSTRING(0)));
}

COLUMNAR_SQL_FUNCTION(columnar_match_recv) {
  return CheckedQueryValue(fcinfo, DirectFunctionCall1(textrecv, PG_GETARG_DATUM(0)));
}

COLUMNAR_SQL_FUNCTION(columnar_match_cast) { return CheckedQueryValue(fcinfo, PG_GETARG_DATUM(0)); }

COLUMNAR_SQL_FUNCTION(columnar_match) {
  FmgrInfo* function = fcinfo->flinfo;
  if (function->fn_extra == nullptr) {
    function->fn_extra = pg::NewInContext<MatchCall>(function->fn_mcxt, function);
  }
  auto& call = *static_cast<MatchCall*>(function->fn_extra);
  Matcher& matcher = call.MatcherFor(VarlenaBytes(PG_GETARG_DATUM(1)));
  const std::optional<std::string_view> text =
      call.takes_text() ? VarlenaBytes(PG_GETARG_DATUM(0)) : TextOfJsonb(PG_GETARG_DATUM(0));
  if (!text) PG_RETURN_NULL();
  PG_RETURN_BOOL(matcher.Matches(*text));
}

COLUMNAR_SQL_FUNCTION(columnar_with_parser) {
  const DeclaredKind kind = KindOfMatchType(get_fn_expr_argtype(fcinfo->flinfo, 0));
  return BindQueryValue(kind, ParserArguments(fcinfo), PG_GETARG_DATUM(0));
}

COLUMNAR_SQL_FUNCTION(columnar_with_parser_each) {
  ArrayType* array = PG_GETARG_ARRAYTYPE_P(0);
  const DeclaredKind kind = KindOfMatchType(ARR_ELEMTYPE(array));
  const ParserArguments arguments(fcinfo);
  Datum* queries = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  deconstruct_array(array, ARR_ELEMTYPE(array), -1, false, TYPALIGN_INT, &queries, &nulls, &count);
  for (int i = 0; i < count; ++i) {
    CHECK_FOR_INTERRUPTS();
    if (!nulls[i]) queries[i] = BindQueryValue(kind, arguments, queries[i]);
  }
  const Oid type = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));
  PG_RETURN_ARRAYTYPE_P(construct_md_array(queries, nulls, ARR_NDIM(array), ARR_DIMS(array),
                                           ARR_LBOUND(array), type, -1, false, TYPALIGN_INT));
}

COLUMNAR_SQL_FUNCTION(columnar_tokenize) {
  const std::string_view text = VarlenaBytes(PG_GETARG_DATUM(0));
  const ParserArguments arguments(fcinfo);
  Tokenizer tokenizer(arguments.ToAnalysis());
  const std::span<const Token> tokens = tokenizer.Tokenize(text);
  return pg::Call([&] {
    ArrayBuildState* array = initArrayResult(TEXTOID, CurrentMemoryContext, /*subcontext=*/true);
    for (size_t at = 0; at < tokens.size();) {
      CHECK_FOR_INTERRUPTS();
      const Datum value = MakeVarlena(tokenizer.TextOf(Tokenizer::NextWord(tokens, at)));
      accumArrayResult(array, value, /*disnull=*/false, TEXTOID, CurrentMemoryContext);
      pfree(DatumGetPointer(value));
    }
    return makeArrayResult(array, CurrentMemoryContext);
  });
}

}  // namespace columnar
