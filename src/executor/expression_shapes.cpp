#include "executor/expression_shapes.h"

#include <utility>

#include "functions/bucket.h"
#include "pg/compat_executor.h"
#include "pg/guard.h"

namespace columnar {
namespace {

bool NeedsRowByRow(Node* node, void* context) {
  if (node == nullptr) return false;
  switch (nodeTag(node)) {
    case T_Var:
      return castNode(Var, node)->varattno <= 0;
    case T_Param:
      return castNode(Param, node)->paramkind == PARAM_MULTIEXPR;
    case T_SubLink:
    case T_SubPlan:
    case T_AlternativeSubPlan:
    case T_PlaceHolderVar:
    case T_Aggref:
    case T_GroupingFunc:
    case T_WindowFunc:
    case T_CurrentOfExpr:
      return true;
    default:
      return WalkExpression(node, NeedsRowByRow, context);
  }
}

// In a path, text that reads as an integer also subscripts arrays.
bool IsOnlyObjectKey(Datum key) {
  return VarlenaBytes(key).find_first_not_of("0123456789+- \t\n\v\f\r") != std::string_view::npos;
}

bool IsPresentConstant(Expr* expression, Oid type) {
  if (expression == nullptr || !IsA(expression, Const)) return false;
  const Const* constant = castNode(Const, expression);
  return constant->consttype == type && !constant->constisnull;
}

bool IsPathOfKeys(Expr* path) {
  if (!IsPresentConstant(path, TEXTARRAYOID)) return false;
  ArrayIterator keys =
      array_create_iterator(DatumGetArrayTypeP(castNode(Const, path)->constvalue), 0, nullptr);
  Datum key = 0;
  bool is_null = false;
  while (array_iterate(keys, &key, &is_null)) {
    if (is_null || !IsOnlyObjectKey(key)) return false;
  }
  return true;
}

bool AreSubscriptsKeys(const SubscriptingRef* reference) {
  if (reference->refcontainertype != JSONBOID || reference->refassgnexpr != nullptr) return false;
  for (int place = 0; place < list_length(reference->refupperindexpr); ++place) {
    Expr* key = ExprAt(reference->refupperindexpr, place);
    if (!IsPresentConstant(key, TEXTOID) || !IsOnlyObjectKey(castNode(Const, key)->constvalue)) {
      return false;
    }
  }
  return true;
}

// The document that the expression takes keys from, or null.
Expr* AccessedDocument(Expr* expression) {
  if (IsA(expression, SubscriptingRef)) {
    const SubscriptingRef* reference = castNode(SubscriptingRef, expression);
    return AreSubscriptsKeys(reference) ? reference->refexpr : nullptr;
  }
  const FunctionCall call(expression);
  switch (call.function) {
    case F_JSONB_OBJECT_FIELD:
    case F_JSONB_OBJECT_FIELD_TEXT: {
      Expr* key = WithoutRelabel(call.argument(1));
      const bool is_parameter = IsA(key, Param) && castNode(Param, key)->paramkind == PARAM_EXTERN;
      return IsA(key, Const) || is_parameter ? call.argument(0) : nullptr;
    }
    case F_JSONB_EXTRACT_PATH:
    case F_JSONB_EXTRACT_PATH_TEXT:
      return IsPathOfKeys(call.argument(1)) ? call.argument(0) : nullptr;
    default:
      return nullptr;
  }
}

bool IsTableColumn(Expr* expression) {
  return IsA(expression, Var) && castNode(Var, expression)->varattno > 0;
}

bool IsBucketOfColumn(Expr* expression) {
  Bucket bucket;
  return (IsA(expression, FuncExpr) || IsA(expression, OpExpr)) &&
         RecognizeBucket(expression, &bucket) && IsTableColumn(bucket.source);
}

bool IsKeyTest(Expr* expression) {
  const FunctionCall call(expression);
  return (call.function == F_JSONB_EXISTS || call.function == F_JSONB_EXISTS_ANY ||
          call.function == F_JSONB_EXISTS_ALL || call.function == F_JSONB_CONTAINS) &&
         IsTableColumn(WithoutRelabel(call.argument(0))) && IsA(call.argument(1), Const);
}

Node* ExtractParts(Node* node, void* extractor) {
  return static_cast<PartExtractor*>(extractor)->Extract(node);
}

}  // namespace

Expr* WithoutRelabel(Expr* expression) {
  while (IsA(expression, RelabelType)) expression = castNode(RelabelType, expression)->arg;
  return expression;
}

FunctionCall::FunctionCall(Expr* expression) {
  if (IsA(expression, OpExpr)) {
    const OpExpr* call = castNode(OpExpr, expression);
    function = call->opfuncid;
    arguments = call->args;
    collation = call->inputcollid;
  } else if (IsA(expression, FuncExpr)) {
    const FuncExpr* call = castNode(FuncExpr, expression);
    function = call->funcid;
    arguments = call->args;
    collation = call->inputcollid;
  }
}

bool CanRunOnBatches(Expr* expression) {
  Node* node = AsNode(expression);
  return !NeedsRowByRow(node, nullptr) && !contain_volatile_functions(node) &&
         !expression_returns_set(node);
}

Bitmapset* AttributesIn(List* expressions, TupleDesc table) {
  Bitmapset* attributes = nullptr;
  List* columns = pull_var_clause(AsNode(expressions), PVC_RECURSE_AGGREGATES);
  for (int place = 0; place < list_length(columns); ++place) {
    const AttrNumber attribute = list_nth_node(Var, columns, place)->varattno;
    if (attribute > 0) attributes = bms_add_member(attributes, attribute);
    for (int i = 0; attribute == InvalidAttrNumber && i < table->natts; ++i) {
      if (!TupleDescAttr(table, i)->attisdropped) attributes = bms_add_member(attributes, i + 1);
    }
  }
  return attributes;
}

bool IsJsonAccess(Expr* expression) {
  check_stack_depth();
  Expr* document = AccessedDocument(expression);
  if (document == nullptr) return false;
  document = WithoutRelabel(document);
  if (!IsTableColumn(document)) return IsJsonAccess(document);
  // An empty path names the whole document.
  const FunctionCall call(expression);
  const bool takes_path =
      call.function == F_JSONB_EXTRACT_PATH || call.function == F_JSONB_EXTRACT_PATH_TEXT;
  return getBaseType(exprType(AsNode(document))) == JSONBOID &&
         ColumnTypeOf(document).kind == ValueKind::kJsonb &&
         !(takes_path &&
           ARR_NDIM(DatumGetArrayTypeP(castNode(Const, call.argument(1))->constvalue)) == 0);
}

Expr* MakeOutlineOf(Expr* document) {
  return AsExpr(makeFuncExpr(F_JSONB_OBJECT_KEYS, JSONBOID, ListOf({document}), InvalidOid,
                             InvalidOid, COERCE_EXPLICIT_CALL));
}

Expr* OutlinedDocument(Expr* expression) {
  const FunctionCall call(expression);
  return call.function == F_JSONB_OBJECT_KEYS && TypeOf(expression) == JSONBOID
             ? WithoutRelabel(call.argument(0))
             : nullptr;
}

bool IsPlainComparison(Expr* test) {
  const bool is_list = IsA(test, ScalarArrayOpExpr);
  if (!is_list && !IsA(test, OpExpr)) return false;
  const List* operands =
      is_list ? castNode(ScalarArrayOpExpr, test)->args : castNode(OpExpr, test)->args;
  for (int place = 0; place < list_length(operands); ++place) {
    Expr* operand = WithoutRelabel(ExprAt(operands, place));
    const bool is_parameter =
        IsA(operand, Param) && castNode(Param, operand)->paramkind == PARAM_EXTERN;
    if (!IsA(operand, Const) && !is_parameter && !IsTableColumn(operand) &&
        !IsJsonAccess(operand)) {
      return false;
    }
  }
  return get_func_leakproof(is_list ? castNode(ScalarArrayOpExpr, test)->opfuncid
                                    : castNode(OpExpr, test)->opfuncid);
}

PhysicalOrder PhysicalOrderOf(Expr* key, Oid sort_operator) {
  const Oid type = getBaseType(exprType(AsNode(key)));
  switch (type) {
    case TEXTOID:
    case VARCHAROID:
      if (!CollatesAsBytes(exprCollation(AsNode(key)))) return PhysicalOrder::kOther;
      break;
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case FLOAT4OID:
    case FLOAT8OID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
    case UUIDOID:
    case BYTEAOID:
      break;
    default:
      return PhysicalOrder::kOther;
  }
  const TypeCacheEntry* operators = lookup_type_cache(type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
  if (sort_operator == operators->lt_opr) return PhysicalOrder::kAscending;
  return sort_operator == operators->gt_opr ? PhysicalOrder::kDescending : PhysicalOrder::kOther;
}

ColumnType ColumnTypeOf(Oid type) {
  return pg::Call([type] {
    int16 length = 0;
    bool by_value = false;
    get_typlenbyval(type, &length, &by_value);
    return ColumnType::Of(type, length, by_value);
  });
}

ElementType ElementTypeOf(Oid type) {
  return pg::Call([type] {
    int16 length = 0;
    bool by_value = false;
    char alignment = 0;
    get_typlenbyvalalign(type, &length, &by_value, &alignment);
    return ElementType{type, length, static_cast<uint8_t>(att_align_nominal(1, alignment)),
                       ColumnType::Of(type, length, by_value).kind};
  });
}

std::string_view VarlenaBytes(Datum value) {
  const varlena* plain = pg::Call([value] { return PG_DETOAST_DATUM_PACKED(value); });
  return {VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain)};
}

Node* PartExtractor::Extract(Node* node) {
  if (node == nullptr) return nullptr;
  Expr* expression = AsExpr(node);
  if ((takes_columns && IsTableColumn(expression)) || IsJsonAccess(expression) ||
      (takes_buckets && IsBucketOfColumn(expression)) ||
      (takes_key_tests && IsKeyTest(expression))) {
    int place = 0;
    while (place < list_length(parts) && !equal(list_nth(parts, place), node)) ++place;
    if (place == list_length(parts)) parts = lappend(parts, node);
    return AsNode(makeVar(varno, static_cast<AttrNumber>(place + 1), exprType(node),
                          exprTypmod(node), exprCollation(node), 0));
  }
  // A bucket can fail, so it is computed ahead only where it would be computed anyway.
  const bool evaluates_all = IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, RelabelType) ||
                             IsA(node, CoerceViaIO) || IsA(node, List) || IsA(node, TargetEntry);
  const bool took_buckets = std::exchange(takes_buckets, takes_buckets && evaluates_all);
  Node* result = MutateExpression(node, ExtractParts, this);
  takes_buckets = took_buckets;
  return result;
}

}  // namespace columnar
