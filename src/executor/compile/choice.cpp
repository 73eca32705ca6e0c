// CASE and COALESCE, and what can be restated with them.

#include <utility>
#include <vector>

#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/compile/row_evaluator.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "vector/kernels/conditional.h"
#include "vector/kernels/logic.h"

namespace columnar {
namespace {

// Lets a restatement name operands more than once, although each is computed only once. Its methods
// but Compile jump.
struct SharedOperands {
  List* computed = NIL;

  Expr* Share(Expr* operand) {
    if (!DependsOnRow(operand)) return operand;
    computed = lappend(computed, operand);
    return StandInFor(operand, list_length(computed) - 1);
  }

  ExpressionPtr Compile(Compiler& compiler, Expr* restatement) const {
    return MakeLet(CompileOperands(compiler, computed), compiler.ValueOfStandIns(restatement));
  }
};

// "CASE subject WHEN x" holds each test as "placeholder = x". Returns "subject = x", or null if the
// test has another shape. Jumps.
Expr* TestWithSubject(Expr* test, Expr* subject) {
  if (!IsA(test, OpExpr)) return IsA(test, Const) ? test : nullptr;
  OpExpr* comparison = Copy(castNode(OpExpr, test));
  if (!IsA(WithoutRelabel(ExprAt(comparison->args, 0)), CaseTestExpr)) return nullptr;
  linitial(comparison->args) = subject;
  return &comparison->xpr;
}

// Jumps.
bool HasCaseWithSubject(const Expr* expression) {
  return AnyNode(expression, [](Node* node) {
    return IsA(node, CaseExpr) && castNode(CaseExpr, node)->arg != nullptr;
  });
}

ExpressionPtr CompileCase(Compiler& compiler, const CaseExpr* choice) {
  // Each test has a copy of the subject, and those would multiply.
  if (pg::Call([&] { return HasCaseWithSubject(choice->arg); })) return nullptr;
  std::vector<CaseBranch> branches;
  for (const CaseWhen* branch : Each<CaseWhen*>(choice->args)) {
    Expr* test = branch->expr;
    if (choice->arg != nullptr) {
      test = pg::Call([&] { return TestWithSubject(test, choice->arg); });
      if (test == nullptr) return nullptr;
    }
    branches.push_back({compiler.BranchCondition(test), compiler.BranchValue(branch->result)});
  }
  branches.push_back({nullptr, compiler.BranchValue(choice->defresult)});
  return MakeCase(ColumnTypeOf(choice->casetype).kind, std::move(branches));
}

ExpressionPtr CompileCoalesce(Compiler& compiler, const CoalesceExpr* choice) {
  std::vector<ExpressionPtr> operands;
  for (Expr* operand : Each<Expr*>(choice->args)) operands.push_back(compiler.BranchValue(operand));
  return MakeCoalesce(ColumnTypeOf(choice->coalescetype).kind, std::move(operands));
}

// Calls the operator of `model`, which may be NULLIF or IS DISTINCT FROM. Jumps.
Expr* TestLike(const OpExpr* model, Expr* left, Expr* right) {
  OpExpr* test = castNode(OpExpr, make_opclause(model->opno, BOOLOID, false, left, right,
                                                InvalidOid, model->inputcollid));
  test->opfuncid = model->opfuncid;
  return &test->xpr;
}

// Built-in equality is strict, and NULL only for a NULL.
bool IsBuiltIn(const OpExpr* call) { return call->opfuncid < FirstGenbkiObjectId; }

ExpressionPtr CompileNullIf(Compiler& compiler, const OpExpr* call) {
  if (!IsBuiltIn(call)) return nullptr;
  SharedOperands shared;
  Expr* choice = pg::Call([&] {
    Expr* value = shared.Share(ExprAt(call->args, 0));
    return MakeChoice(TestLike(call, value, shared.Share(ExprAt(call->args, 1))),
                      AsExpr(makeNullConst(TypeOf(value), -1, call->opcollid)), value);
  });
  return shared.Compile(compiler, choice);
}

// An operand displaces the best one so far only if it is strictly better.
ExpressionPtr CompileExtreme(Compiler& compiler, MinMaxExpr* call) {
  constexpr int kMostOperands = 32;
  if (call->minmaxtype >= FirstGenbkiObjectId || list_length(call->args) > kMostOperands) {
    return nullptr;
  }
  if (list_length(call->args) == 1) return compiler.Value(ExprAt(call->args, 0));
  SharedOperands shared;
  Expr* choice = pg::Call([&]() -> Expr* {
    const TypeCacheEntry* type =
        lookup_type_cache(call->minmaxtype, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
    OpExpr model{};
    model.opno = call->op == IS_GREATEST ? type->gt_opr : type->lt_opr;
    if (!OidIsValid(model.opno)) return nullptr;
    model.opfuncid = get_opcode(model.opno);
    model.inputcollid = call->inputcollid;
    auto* earlier = PallocCopy(*call);
    earlier->args = list_truncate(list_copy(call->args), list_length(call->args) - 1);
    Expr* best = shared.Share(AsExpr(earlier));
    Expr* last = shared.Share(AsExpr(llast(call->args)));
    return MakeChoice(
        make_orclause(ListOf({MakeNullTest(best, IS_NULL), TestLike(&model, last, best)})), last,
        best);
  });
  return choice == nullptr ? nullptr : shared.Compile(compiler, choice);
}

}  // namespace

ExpressionPtr CompileChoice(Compiler& compiler, Expr* expression) {
  switch (nodeTag(expression)) {
    case T_CaseExpr:
      return CompileCase(compiler, castNode(CaseExpr, expression));
    case T_CoalesceExpr:
      return CompileCoalesce(compiler, castNode(CoalesceExpr, expression));
    case T_NullIfExpr:
      return CompileNullIf(compiler, castNode(NullIfExpr, expression));
    case T_MinMaxExpr:
      return CompileExtreme(compiler, castNode(MinMaxExpr, expression));
    default:
      return nullptr;
  }
}

PredicatePtr CompileDistinctTest(Compiler& compiler, Expr* expression) {
  if (!IsA(expression, DistinctExpr)) return nullptr;
  const OpExpr* call = castNode(DistinctExpr, expression);
  if (!IsBuiltIn(call)) return nullptr;
  SharedOperands shared;
  Expr* test = pg::Call([&] {
    Expr* left = shared.Share(ExprAt(call->args, 0));
    Expr* right = shared.Share(ExprAt(call->args, 1));
    BooleanTest* differ = makeNode(BooleanTest);
    differ->arg = TestLike(call, left, right);
    differ->booltesttype = IS_NOT_TRUE;
    return make_andclause(
        ListOf({differ, make_orclause(ListOf({MakeNullTest(left, IS_NOT_NULL),
                                              MakeNullTest(right, IS_NOT_NULL)}))}));
  });
  return AsPredicate(shared.Compile(compiler, test));
}

}  // namespace columnar
