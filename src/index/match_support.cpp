// The planner's support function. It brings every spelling of a MATCH predicate to one form,
// text @@ query, which is all that indexes, scans and postgres_fdw then have to know.

#include "index/column_path.h"
#include "index/match_catalog.h"
#include "pg/guard.h"

namespace columnar {
namespace {

Expr* ApplyJsonOperator(const char* name, Expr* document, Oid key_type, Datum key, Oid collation) {
  const Oid oid = OpernameGetOprid(
      list_make2(makeString(pstrdup("pg_catalog")), makeString(pstrdup(name))), JSONBOID, key_type);
  const Oid result = get_op_rettype(oid);
  Const* constant = makeConst(key_type, -1, DEFAULT_COLLATION_OID, -1, key, false, false);
  Expr* operation =
      make_opclause(oid, result, /*opretset=*/false, document, &constant->xpr,
                    result == TEXTOID ? DEFAULT_COLLATION_OID : InvalidOid, collation);
  set_opfuncid(castNode(OpExpr, operation));
  return operation;
}

bool IsForeignColumn(Expr* expression, const PlannerInfo* root) {
  if (!IsA(expression, Var) || root == nullptr || root->parse == nullptr) return false;
  const int table = castNode(Var, expression)->varno;
  return table > 0 && table <= list_length(root->parse->rtable) &&
         rt_fetch(table, root->parse->rtable)->relkind == RELKIND_FOREIGN_TABLE;
}

Expr* OperandAsText(const MatchPredicate& predicate, const PlannerInfo* root) {
  List* keys = NIL;
  Expr* result = PeelJsonKeys(predicate.operand, keys);
  // Locally, the operators must equal those in an index's expression.
  const bool is_foreign = IsForeignColumn(result, root);
  const Oid collation = is_foreign ? InvalidOid : DEFAULT_COLLATION_OID;
  if (predicate.function.operand_type == TEXTOID && (keys == NIL || !is_foreign)) {
    return predicate.operand;
  }
  if (keys == NIL) {
    const Datum no_keys = PointerGetDatum(construct_empty_array(TEXTOID));
    return ApplyJsonOperator("#>>", result, TEXTARRAYOID, no_keys, collation);
  }
  for (int i = 0; i < list_length(keys); ++i) {
    const Datum key = CStringGetTextDatum(static_cast<const char*>(list_nth(keys, i)));
    result = ApplyJsonOperator(i + 1 < list_length(keys) ? "->" : "->>", result, TEXTOID, key,
                               collation);
  }
  return result;
}

// A cast checks its text for every row. Running the query checks it too, and only once.
Expr* QueryWithoutCast(Expr* query, Oid type) {
  if (IsA(query, FuncExpr) && HasSymbol(castNode(FuncExpr, query)->funcid, "columnar_match_cast")) {
    query = static_cast<Expr*>(linitial(castNode(FuncExpr, query)->args));
  }
  return reinterpret_cast<Expr*>(applyRelabelType(reinterpret_cast<Node*>(query), type, -1,
                                                  InvalidOid, COERCE_EXPLICIT_CAST, -1, false));
}

// The results have no input collation. None is used, and postgres_fdw would not ship one that does
// not come from a column.
Expr* SimplifyMatchCall(const SupportRequestSimplify* request) {
  FuncExpr* call = request->fcall;
  const std::optional<MatchPredicate> predicate = AsMatchPredicate(reinterpret_cast<Node*>(call));
  if (!predicate) {
    auto* with_parser = static_cast<FuncExpr*>(copyObjectImpl(call));
    auto* query = static_cast<Expr*>(linitial(with_parser->args));
    linitial(with_parser->args) = QueryWithoutCast(query, exprType(reinterpret_cast<Node*>(query)));
    with_parser->inputcollid = InvalidOid;
    return &with_parser->xpr;
  }
  const MatchFunction& function = predicate->function;
  Expr* operation =
      make_opclause(MatchOperator(function.schema, TEXTOID, function.kind), BOOLOID,
                    /*opretset=*/false, OperandAsText(*predicate, request->root),
                    QueryWithoutCast(predicate->query, MatchType(function.schema, function.kind)),
                    InvalidOid, InvalidOid);
  set_opfuncid(castNode(OpExpr, operation));
  return operation;
}

// Without its collation, the planner does not see by itself that the operator suits a GIN index.
List* GinConditionFor(SupportRequestIndexCondition* request) {
  if (!IsA(request->node, OpExpr) || request->indexarg != 0) return NIL;
  OpExpr* operation = castNode(OpExpr, request->node);
  if (!op_in_opfamily(operation->opno, request->opfamily) ||
      !is_pseudo_constant_for_index(request->root, static_cast<Node*>(lsecond(operation->args)),
                                    request->index)) {
    return NIL;
  }
  request->lossy = false;
  return lappend(NIL, operation);
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_match_support) {
  auto* request = reinterpret_cast<Node*>(PG_GETARG_POINTER(0));
  if (IsA(request, SupportRequestSimplify)) {
    PG_RETURN_POINTER(SimplifyMatchCall(castNode(SupportRequestSimplify, request)));
  }
  if (IsA(request, SupportRequestIndexCondition)) {
    PG_RETURN_POINTER(GinConditionFor(castNode(SupportRequestIndexCondition, request)));
  }
  PG_RETURN_POINTER(nullptr);
}

}  // namespace columnar
