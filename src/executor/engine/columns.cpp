#include "executor/engine/columns.h"

#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// The same column may differ in where the query named it.
bool IsSameColumn(const Expr* left, const Expr* right) {
  if (!IsA(left, Var) || !IsA(right, Var)) return equal(left, right);
  return reinterpret_cast<const Var*>(left)->varattno ==
         reinterpret_cast<const Var*>(right)->varattno;
}

}  // namespace

InputId WantedColumns::Add(const Expr* expression, KeyForm form) {
  expression = WithoutRelabel(AsExpr(expression));
  for (InputId column = 0; column < size(); ++column) {
    if (forms_[column] == form && pg::Call([&] {
          return IsSameColumn(ExprAt(expressions_, static_cast<int>(column)), expression);
        })) {
      return column;
    }
  }
  return AddAgain(expression, form);
}

InputId WantedColumns::AddAgain(const Expr* expression, KeyForm form) {
  expressions_ = pg::Call([&] { return lappend(expressions_, AsExpr(expression)); });
  forms_.push_back(form);
  return size() - 1;
}

Var* ColumnVariable(InputId column, const void* model) {
  return makeVar(OUTER_VAR, static_cast<AttrNumber>(column + 1), TypeOf(model),
                 exprTypmod(AsNode(model)), exprCollation(AsNode(model)), 0);
}

Var* ColumnVariable(InputId column, Oid type) {
  return makeVar(OUTER_VAR, static_cast<AttrNumber>(column + 1), type, -1, InvalidOid, 0);
}

List* InTermsOf(const List* expressions, const List* definitions) {
  return reinterpret_cast<List*>(pg::Call([&] {
    return ReplaceNodes(expressions, [&](Node* node) -> const void* {
      if (!IsA(node, Var)) return nullptr;
      Node* definition = AsNode(list_nth(definitions, castNode(Var, node)->varattno - 1));
      return IsA(definition, TargetEntry) ? AsNode(castNode(TargetEntry, definition)->expr)
                                          : definition;
    });
  }));
}

bool IsReadable(const Node* expression) {
  return IsA(expression, Var) || IsJsonAccess(AsExpr(expression));
}

List* OverWanted(const List* expressions, WantedColumns& wanted) {
  return reinterpret_cast<List*>(pg::Call([&] {
    return ReplaceNodes(expressions, [&](Node* node) -> const void* {
      return IsReadable(node)
                 ? ColumnVariable(pg::Entry([&] { return wanted.Add(AsExpr(node)); }), node)
                 : nullptr;
    });
  }));
}

List* LeavesIn(const List* expressions, bool takes_json_keys) {
  List* leaves = NIL;
  ReplaceNodes(expressions, [&](Node* node) -> const void* {
    const bool is_leaf = IsA(node, Var) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
                         IsA(node, WindowFunc) ||
                         (IsA(node, FuncExpr) && castNode(FuncExpr, node)->funcretset) ||
                         (takes_json_keys && IsReadable(node));
    if (is_leaf) leaves = list_append_unique(leaves, node);
    return is_leaf ? node : nullptr;
  });
  return leaves;
}

List* ReplaceLeaves(const List* expressions, const List* leaves, const List* replacements) {
  return reinterpret_cast<List*>(pg::Call([&] {
    return ReplaceNodes(expressions, [&](Node* node) -> const void* {
      const int place = PositionOf(leaves, node);
      return place >= 0 ? list_nth(replacements, place) : nullptr;
    });
  }));
}

Expr* MakeSharingChoice(Expr* condition, Expr* result, Expr* otherwise) {
  CaseExpr* choice = castNode(CaseExpr, MakeChoice(condition, result, otherwise));
  linitial_node(CaseWhen, choice->args)->expr = condition;
  linitial_node(CaseWhen, choice->args)->result = result;
  if (otherwise != nullptr) choice->defresult = otherwise;
  return AsExpr(choice);
}

std::vector<ValueKind> KindsOf(const List* expressions) {
  std::vector<ValueKind> kinds;
  for (Expr* expression : Each<Expr*>(expressions)) kinds.push_back(ColumnTypeOf(expression).kind);
  return kinds;
}

}  // namespace columnar
