#include "engine/operators/expansion.h"

#include "engine/operators/on_host.h"
#include "executor/engine/tree_builder.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {

// In the expressions, the call of a set-returning function stands for its member.
Built BuildExpansionStep(TreeBuilder& builder, PlanState* node, const EnginePlan& plan,
                         List* expressions) {
  // The member takes the first column from the whole, so a whole that is passed on needs another.
  WantedColumns passed;
  List* restated = reinterpret_cast<List*>(pg::Call([&] {
    return ReplaceNodes(expressions, [&](Node* part) -> const void* {
      if (IsA(part, FuncExpr) && castNode(FuncExpr, part)->funcretset)
        return ColumnVariable(0, part);
      return IsReadable(part)
                 ? ColumnVariable(pg::Entry([&] { return 1 + passed.Add(AsExpr(part)); }), part)
                 : nullptr;
    });
  }));
  WantedColumns inputs;
  Expr* whole = ExprAt(plan.keys, 0);
  const bool takes_keys = plan.step == EngineStep::kKeys;
  inputs.AddAgain(takes_keys ? pg::Call([&] { return MakeOutlineOf(whole); }) : whole,
                  KeyForm::kAsItIs);
  for (Expr* column : Each<Expr*>(passed.expressions())) inputs.AddAgain(column, KeyForm::kAsItIs);
  OperatorPtr root = builder.Build(outerPlanState(node), inputs);
  root = takes_keys ? MakeObjectKeys(std::move(root))
                    : MakeArrayElements(std::move(root), ElementTypeOf(pg::Call([&] {
                                          return get_base_element_type(TypeOf(whole));
                                        })));
  return {plan.keeps_order ? MakeOnHost(std::move(root)) : std::move(root), restated};
}

}  // namespace columnar
