#include "rewrite/query_buckets.h"

#include <cmath>

#include "pg/nodes.h"
#include "pg/starting_user.h"

namespace columnar::rewrite {
namespace {

// Null if no bucket takes a value of that type.
Expr* StandInFor(Oid type, const char* name) {
  const char* literal = nullptr;
  if (type == TEXTOID) literal = name;
  if (type == INTERVALOID) literal = "1 day";
  if (type == TIMESTAMPOID || type == TIMESTAMPTZOID) literal = "2000-01-01";
  if (TypeCategory(type) == TYPCATEGORY_NUMERIC) literal = "60";
  if (literal == nullptr) return nullptr;
  Oid input = InvalidOid;
  Oid parameter = InvalidOid;
  getTypeInputInfo(type, &input, &parameter);
  return MakeValue(type, OidInputFunctionCall(input, pstrdup(literal), parameter, -1));
}

Expr* ValueIn(PlanState* executing, Expr* operand) {
  bool is_null = false;
  const Datum value = ExecEvalExpr(pg::InitLateExpression(operand, executing->state, executing),
                                   executing->ps_ExprContext, &is_null);
  return is_null ? AsExpr(makeNullConst(TypeOf(operand), -1, InvalidOid))
                 : MakeValue(TypeOf(operand), value);
}

// `name` stands in for a text, which may be a unit or a zone.
Expr* WithoutParameters(Expr* expression, PlanState* executing, const char* name) {
  return AsExpr(ReplaceNodes(expression, [&](Node* node) -> Expr* {
    if (IsA(node, List) || IsA(node, CaseWhen) || contain_var_clause(node) || !HasParameter(node))
      return nullptr;
    return executing != nullptr ? ValueIn(executing, AsExpr(node)) : StandInFor(TypeOf(node), name);
  }));
}

// The arguments of `node` if it calls `function`.
List* ArgumentsOfCall(const void* node, Oid function) {
  Node* call = AsNode(node);
  if (IsA(call, FuncExpr) && castNode(FuncExpr, call)->funcid == function)
    return castNode(FuncExpr, call)->args;
  return IsA(call, OpExpr) && get_opcode(castNode(OpExpr, call)->opno) == function
             ? castNode(OpExpr, call)->args
             : NIL;
}

// A field of a time as a numeric, if `seconds` is one as a float.
Expr* NumericFieldOf(const void* seconds) {
  if (const List* cast = ArgumentsOfCall(seconds, F_FLOAT8_NUMERIC)) return AsExpr(linitial(cast));
  for (const auto& [of_floats, exact] :
       {std::pair<Oid, Oid>{F_DATE_PART_TEXT_TIMESTAMPTZ, F_EXTRACT_TEXT_TIMESTAMPTZ},
        {F_DATE_PART_TEXT_TIMESTAMP, F_EXTRACT_TEXT_TIMESTAMP}}) {
    if (const List* call = ArgumentsOfCall(seconds, of_floats))
      return MakeCall(exact, {linitial(call), lsecond(call)});
  }
  return nullptr;
}

// floor(x / n) * n of floats, as the same of numerics. Null unless n is whole.
Expr* NumericTwinOf(Expr* expression) {
  const List* product = ArgumentsOfCall(expression, F_FLOAT8MUL);
  if (product == NIL) return nullptr;
  const int factor_at = IsA(lsecond(product), Const) ? 1 : 0;
  const List* floor = ArgumentsOfCall(list_nth(product, 1 - factor_at), F_FLOOR_FLOAT8);
  const List* quotient = floor == NIL ? NIL : ArgumentsOfCall(linitial(floor), F_FLOAT8DIV);
  if (quotient == NIL || !IsA(lsecond(quotient), Const) ||
      !equal(lsecond(quotient), list_nth(product, factor_at)))
    return nullptr;
  const Const* width = lsecond_node(Const, quotient);
  const double seconds = width->constisnull ? 0 : DatumGetFloat8(width->constvalue);
  Expr* field = NumericFieldOf(linitial(quotient));
  if (field == nullptr || !(seconds >= 1 && seconds <= kExactEpochSeconds) ||
      seconds != std::floor(seconds))
    return nullptr;
  Expr* whole =
      MakeValue(NUMERICOID, NumericGetDatum(int64_to_numeric(static_cast<int64_t>(seconds))));
  return MakeCall(F_NUMERIC_MUL,
                  {MakeCall(F_FLOOR_NUMERIC, {MakeCall(F_NUMERIC_DIV, {field, whole})}), whole});
}

bool RecognizeConstantBucket(Expr* expression, Bucket* bucket) {
  if (RecognizeStoredBucket(expression, bucket, session_timezone)) return true;
  Expr* twin = NumericTwinOf(expression);
  if (twin == nullptr || !RecognizeStoredBucket(twin, bucket, session_timezone)) return false;
  bucket->result_type = FLOAT8OID;
  return true;
}

}  // namespace

bool RecognizeStoredBucket(Expr* expression, Bucket* bucket, pg_tz* zone) {
  if (!RecognizeBucket(expression, bucket, zone)) return false;
  LookThroughTimeZone(bucket, zone);
  return true;
}

bool RecognizeQueryBucket(Expr* expression, Bucket* bucket, PlanState* executing) {
  if (!IsA(expression, FuncExpr) && !IsA(expression, OpExpr)) return false;
  if (!HasParameter(expression)) {
    if (!RecognizeConstantBucket(expression, bucket)) return false;
    if (IsFloatEpoch(*bucket)) bucket->expression = expression;
    return true;
  }
  for (const char* name : {"day", "UTC"}) {
    // A parameter in the source would make it another time than the view's.
    if (RecognizeConstantBucket(WithoutParameters(expression, executing, name), bucket) &&
        AnyNode(expression, [&](Node* node) { return equal(node, bucket->source); })) {
      // The mapper evaluates it for far-off times, and has no parameters.
      if (executing == nullptr) bucket->expression = expression;
      return true;
    }
  }
  return false;
}

bool HasParameter(const void* expression) {
  return AnyNode(expression, [](Node* node) { return IsA(node, Param); });
}

}  // namespace columnar::rewrite
