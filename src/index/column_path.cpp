#include "index/column_path.h"

#include <cstdlib>

#include "pg/guard.h"

namespace columnar {
namespace {

const Const* AsConstant(void* node, Oid type) {
  Expr* plain = WithoutRelabeling(static_cast<Expr*>(node));
  if (!IsA(plain, Const) || exprType(static_cast<Node*>(node)) != type) return nullptr;
  return castNode(Const, plain)->constisnull ? nullptr : castNode(Const, plain);
}

// In a path or a subscript, such a key also selects from an array.
bool MayBeArrayIndex(const char* key) {
  char* end = nullptr;
  std::strtol(key, &end, 10);
  return end != key && *end == '\0';
}

bool AppendPathKey(Datum step, List*& keys) {
  char* key = TextDatumGetCString(step);
  keys = lappend(keys, key);
  return !MayBeArrayIndex(key);
}

List* KeysOfSubscripts(const SubscriptingRef* subscripts) {
  if (subscripts->refcontainertype != JSONBOID || subscripts->refassgnexpr != nullptr) return NIL;
  List* keys = NIL;
  ListCell* cell = nullptr;
  foreach (cell, subscripts->refupperindexpr) {
    const Const* key = AsConstant(lfirst(cell), TEXTOID);
    if (key == nullptr || !AppendPathKey(key->constvalue, keys)) return NIL;
  }
  return keys;
}

List* KeysOfOperator(OpExpr* operation) {
  set_opfuncid(operation);
  const Oid function = operation->opfuncid;
  if (function == F_JSONB_OBJECT_FIELD || function == F_JSONB_OBJECT_FIELD_TEXT) {
    const Const* key = AsConstant(lsecond(operation->args), TEXTOID);
    return key == nullptr ? NIL : lappend(NIL, TextDatumGetCString(key->constvalue));
  }
  if (function != F_JSONB_EXTRACT_PATH && function != F_JSONB_EXTRACT_PATH_TEXT) return NIL;
  const Const* path = AsConstant(lsecond(operation->args), TEXTARRAYOID);
  if (path == nullptr) return NIL;
  Datum* steps = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  deconstruct_array(DatumGetArrayTypeP(path->constvalue), TEXTOID, -1, false, TYPALIGN_INT, &steps,
                    &nulls, &count);
  List* keys = NIL;
  for (int i = 0; i < count; ++i) {
    if (nulls[i] || !AppendPathKey(steps[i], keys)) return NIL;
  }
  return keys;
}

}  // namespace

Expr* WithoutRelabeling(Expr* expression) {
  for (;;) {
    if (IsA(expression, RelabelType)) {
      expression = castNode(RelabelType, expression)->arg;
    } else if (IsA(expression, CollateExpr)) {
      expression = castNode(CollateExpr, expression)->arg;
    } else if (IsA(expression, CoerceToDomain) &&
               !DomainHasConstraints(castNode(CoerceToDomain, expression)->resulttype)) {
      expression = castNode(CoerceToDomain, expression)->arg;
    } else {
      return expression;
    }
  }
}

Expr* PeelJsonKeys(Expr* expression, List*& keys) {
  for (;;) {
    expression = WithoutRelabeling(expression);
    List* taken = NIL;
    if (IsA(expression, SubscriptingRef)) {
      taken = KeysOfSubscripts(castNode(SubscriptingRef, expression));
      if (taken != NIL) expression = castNode(SubscriptingRef, expression)->refexpr;
    } else if (IsA(expression, OpExpr)) {
      taken = KeysOfOperator(castNode(OpExpr, expression));
      if (taken != NIL)
        expression = static_cast<Expr*>(linitial(castNode(OpExpr, expression)->args));
    }
    if (taken == NIL) return expression;
    keys = list_concat(taken, keys);
  }
}

ColumnPath MakeColumnPath(AttrNumber column, List* keys) {
  ColumnPath path = {column, {}};
  for (int i = 0; i < list_length(keys); ++i) {
    path.keys.emplace_back(static_cast<const char*>(list_nth(keys, i)));
  }
  return path;
}

std::optional<ColumnPath> ColumnPathOf(Expr* expression) {
  List* keys = NIL;
  Expr* base = pg::Call([&] { return PeelJsonKeys(expression, keys); });
  if (!IsA(base, Var)) return std::nullopt;
  const Var* column = castNode(Var, base);
  if (column->varlevelsup != 0 || column->varattno <= 0) return std::nullopt;
  return MakeColumnPath(column->varattno, keys);
}

}  // namespace columnar
