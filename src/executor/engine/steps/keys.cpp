#include "engine/operators/object_keys.h"
#include "engine/operators/on_host.h"
#include "executor/engine/tree_builder.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {

// In the expressions, a call of jsonb_object_keys stands for the key.
Built BuildKeysStep(TreeBuilder& builder, PlanState* node, const EnginePlan& plan,
                    List* expressions) {
  WantedColumns inputs;
  inputs.AddAgain(pg::Call([&] { return MakeOutlineOf(ExprAt(plan.keys, 0)); }), KeyForm::kAsItIs);
  List* restated = reinterpret_cast<List*>(pg::Call([&] {
    return ReplaceNodes(expressions, [&](Node* part) -> const void* {
      if (IsA(part, FuncExpr) && castNode(FuncExpr, part)->funcretset)
        return ColumnVariable(0, part);
      return IsReadable(part)
                 ? ColumnVariable(pg::Entry([&] { return inputs.Add(AsExpr(part)); }), part)
                 : nullptr;
    });
  }));
  OperatorPtr root = MakeObjectKeys(builder.Build(outerPlanState(node), inputs));
  return {plan.keeps_order ? MakeOnHost(std::move(root)) : std::move(root), restated};
}

}  // namespace columnar
