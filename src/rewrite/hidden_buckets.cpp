#include "rewrite/hidden_buckets.h"

#include <cstring>
#include <initializer_list>

#include "functions/bucket.h"
#include "pg/nodes.h"
#include "rewrite/query_buckets.h"

namespace columnar::rewrite {
namespace {

// The date_trunc unit within which a field of the local time does not change, or null.
const char* UnitOfField(const Node* field) {
  if (!IsA(field, Const) || castNode(Const, AsNode(field))->constisnull) return nullptr;
  const char* name = TextDatumGetCString(castNode(Const, AsNode(field))->constvalue);
  for (const char* unit : {"minute", "hour", "day", "week", "month", "quarter", "year"}) {
    if (pg_strcasecmp(name, unit) == 0) return unit;
  }
  for (const char* of_day : {"dow", "isodow", "doy", "isoyear"}) {
    if (pg_strcasecmp(name, of_day) == 0) return "day";
  }
  return nullptr;
}

// `call` is extract or date_part; `function` is its form for a timestamp without time zone.
void RevealInField(FuncExpr* call, Oid function) {
  const char* unit = UnitOfField(AsNode(linitial(call->args)));
  if (unit == nullptr) return;
  void* time = lsecond(call->args);
  if (call->funcid != function) {
    time = MakeCall(F_TIMESTAMP_TIMESTAMPTZ, {time});
  }
  Const* name =
      makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(unit), false, false);
  call->funcid = function;
  Expr* start = MakeCall(F_DATE_TRUNC_TEXT_TIMESTAMP, {name, time});
  castNode(FuncExpr, start)->inputcollid = DEFAULT_COLLATION_OID;
  lsecond(call->args) = start;
}

void RevealInFloor(FuncExpr* floor) {
  Node* quotient = AsNode(linitial(floor->args));
  if (!is_opclause(quotient) || TypeOf(get_rightop(quotient)) != floor->funcresulttype) return;
  const Oid product = floor->funcresulttype == NUMERICOID ? F_NUMERIC_MUL : F_FLOAT8MUL;
  Expr* start = MakeCall(product, {Copy(floor), Copy(get_rightop(quotient))});
  if (Bucket bucket; !HasParameter(start) && RecognizeQueryBucket(start, &bucket) &&
                     bucket.form == BucketForm::kEpochNumeric) {
    linitial(castNode(OpExpr, quotient)->args) = start;
  }
}

bool RevealInPlace(Node* node, void* context) {
  if (node == nullptr) return false;
  if (Bucket bucket; IsA(node, OpExpr) && RecognizeQueryBucket(AsExpr(node), &bucket)) return false;
  WalkExpression(node, RevealInPlace, context);
  if (!IsA(node, FuncExpr)) return false;
  FuncExpr* call = castNode(FuncExpr, node);
  switch (call->funcid) {
    case F_EXTRACT_TEXT_TIMESTAMP:
    case F_EXTRACT_TEXT_TIMESTAMPTZ:
      RevealInField(call, F_EXTRACT_TEXT_TIMESTAMP);
      break;
    case F_DATE_PART_TEXT_TIMESTAMP:
    case F_DATE_PART_TEXT_TIMESTAMPTZ:
      RevealInField(call, F_DATE_PART_TEXT_TIMESTAMP);
      break;
    case F_FLOOR_NUMERIC:
    case F_FLOOR_FLOAT8:
      RevealInFloor(call);
      break;
    default:
      break;
  }
  return false;
}

}  // namespace

Node* RevealBuckets(Node* expression) {
  Node* copy = Copy(expression);
  RevealInPlace(copy, nullptr);
  return copy;
}

}  // namespace columnar::rewrite
