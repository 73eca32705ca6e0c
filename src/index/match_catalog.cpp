#include "index/match_catalog.h"

#include <array>
#include <cstring>

#include "base/error.h"
#include "index/searched_text.h"
#include "pg/compat_search.h"

namespace columnar {
namespace {

// A type and its functions share a name.
const char* NameOfDeclaredKind(DeclaredKind kind) {
  static constexpr std::array kNames = {"match_any",           "match_all",    "match_phrase",
                                        "match_phrase_prefix", "match_regexp", "match_search"};
  return kind ? kNames[static_cast<size_t>(*kind)] : "match_query";
}

DeclaredKind DeclaredKindNamed(const char* name) {
  for (const MatchKind kind : kAllMatchKinds) {
    if (std::strcmp(name, NameOfDeclaredKind(kind)) == 0) return kind;
  }
  return std::nullopt;
}

Oid RequireFound(Oid object, const char* name) {
  if (!OidIsValid(object)) elog(ERROR, "\"%s\" is missing from extension \"columnar\"", name);
  return object;
}

HeapTuple FetchCatalogRow(SysCacheIdentifier cache, Oid object) {
  HeapTuple tuple = SearchSysCache1(cache, ObjectIdGetDatum(object));
  if (!HeapTupleIsValid(tuple)) elog(ERROR, "cache lookup failed for object %u", object);
  return tuple;
}

}  // namespace

bool HasSymbol(Oid function, const char* symbol) {
  if (function < FirstUnpinnedObjectId) return false;
  HeapTuple tuple = FetchCatalogRow(PROCOID, function);
  bool is_null = false;
  const bool found =
      reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple))->prolang == ClanguageId &&
      VarlenaBytes(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null)) == symbol;
  ReleaseSysCache(tuple);
  return found;
}

std::optional<MatchFunction> FindMatchFunction(Oid function) {
  if (!HasSymbol(function, "columnar_match")) return std::nullopt;
  HeapTuple tuple = FetchCatalogRow(PROCOID, function);
  const auto* row = reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple));
  const MatchFunction found = {DeclaredKindNamed(NameStr(row->proname)), row->pronamespace,
                               row->proargtypes.values[0]};
  ReleaseSysCache(tuple);
  return found;
}

bool TakesParserArguments(Oid function) {
  return HasSymbol(function, "columnar_with_parser") ||
         HasSymbol(function, "columnar_with_parser_each") ||
         HasSymbol(function, "columnar_tokenize");
}

bool IsBoundQueryType(Oid type) {
  if (type < FirstUnpinnedObjectId) return false;
  Oid input = InvalidOid;
  Oid parameter = InvalidOid;
  getTypeInputInfo(type, &input, &parameter);
  return HasSymbol(input, "columnar_match_in") && !KindOfMatchType(type);
}

DeclaredKind KindOfMatchType(Oid type) {
  HeapTuple tuple = FetchCatalogRow(TYPEOID, getBaseType(type));
  const auto* row = reinterpret_cast<Form_pg_type>(GETSTRUCT(tuple));
  const Oid input = row->typinput;
  const DeclaredKind kind = DeclaredKindNamed(NameStr(row->typname));
  ReleaseSysCache(tuple);
  if (HasSymbol(input, "columnar_match_in")) return kind;
  const char* name = format_type_be(type);
  throw Error(ERRCODE_DATATYPE_MISMATCH, Format("type %s is not a kind of match", name));
}

Oid MatchType(Oid schema, DeclaredKind kind) {
  const char* name = NameOfDeclaredKind(kind);
  return RequireFound(GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
                                      ObjectIdGetDatum(schema)),
                      name);
}

Oid MatchOperator(Oid schema, Oid operand_type, DeclaredKind kind) {
  return RequireFound(
      GetSysCacheOid4(OPERNAMENSP, Anum_pg_operator_oid, CStringGetDatum("@@"),
                      ObjectIdGetDatum(operand_type), ObjectIdGetDatum(MatchType(schema, kind)),
                      ObjectIdGetDatum(schema)),
      "@@");
}

Oid WithParserFunction(Oid schema, Oid query_type) {
  const std::array<Oid, 5> types = {query_type, TEXTOID, BOOLOID, TEXTOID, TEXTOID};
  return RequireFound(
      GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("with_parser"),
                      PointerGetDatum(buildoidvector(types.data(), types.size())),
                      ObjectIdGetDatum(schema)),
      "with_parser");
}

std::optional<MatchPredicate> AsMatchPredicate(Node* node) {
  Oid function = InvalidOid;
  List* arguments = NIL;
  if (IsA(node, OpExpr)) {
    set_opfuncid(castNode(OpExpr, node));
    function = castNode(OpExpr, node)->opfuncid;
    arguments = castNode(OpExpr, node)->args;
  } else if (IsA(node, ScalarArrayOpExpr)) {
    set_sa_opfuncid(castNode(ScalarArrayOpExpr, node));
    function = castNode(ScalarArrayOpExpr, node)->opfuncid;
    arguments = castNode(ScalarArrayOpExpr, node)->args;
  } else if (IsA(node, FuncExpr)) {
    function = castNode(FuncExpr, node)->funcid;
    arguments = castNode(FuncExpr, node)->args;
  }
  if (list_length(arguments) != 2) return std::nullopt;
  const std::optional<MatchFunction> found = FindMatchFunction(function);
  if (!found) return std::nullopt;
  return MatchPredicate{*found, static_cast<Expr*>(linitial(arguments)),
                        static_cast<Expr*>(lsecond(arguments))};
}

BoundQuery QueryOfValue(DeclaredKind kind, std::string_view value) {
  RequireSearchableEncoding();
  return kind ? BoundQuery{*kind, Analysis(), value} : BoundQuery::Parse(value);
}

}  // namespace columnar
