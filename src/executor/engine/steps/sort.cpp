#include "engine/operators/sort.h"

#include "engine/operators/top_rows.h"
#include "executor/engine/engine_node.h"
#include "executor/engine/key_types.h"
#include "executor/engine/tree_builder.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// Zero if there is none. What is negative is left for the Limit node to refuse.
uint64_t LimitOf(const EnginePlan& plan, Compiler& compiler) {
  uint64_t limit = 0;
  for (int place = 0; place < list_length(plan.limits); ++place) {
    const NullableDatum rows = compiler.Evaluate(ExprAt(plan.limits, place));
    if (rows.isnull ? place == 0 : DatumGetInt64(rows.value) < 0) return 0;
    if (!rows.isnull) limit += DatumGetInt64(rows.value);
  }
  return limit;
}

}  // namespace

Built BuildSortStep(TreeBuilder& builder, PlanState* node, const EnginePlan& plan,
                    List* expressions) {
  WantedColumns inputs;
  SortSpec spec;
  std::vector<InputId> limited_keys;
  for (int place = 0; place < list_length(plan.keys); ++place) {
    Expr* key = ExprAt(plan.keys, place);
    const SortGroupClause* clause = list_nth_node(SortGroupClause, plan.clauses, place);
    const Oid collation = pg::Call([&] { return exprCollation(AsNode(key)); });
    KeyOrder order;
    if (place < std::max(plan.cluster_keys, plan.limited_keys)) {
      order.form = pg::Call([&] {
        return EqualityFormOf(TypeOf(key), InvalidOid, collation).value_or(KeyForm::kAsItIs);
      });
      if (place < plan.limited_keys) limited_keys.push_back(inputs.Add(key, order.form));
    }
    if (place >= plan.cluster_keys)
      order = OrderOfKey(key, clause->sortop, clause->nulls_first, collation);
    order.key.input = inputs.Add(key, order.form);
    spec.keys.push_back(std::move(order.key));
  }
  List* restated = OverWanted(expressions, inputs);
  spec.cluster_keys = plan.cluster_keys;
  spec.expected_bytes = ExpectedBytes(outerPlanState(node), inputs);

  const EngineContext& context = builder.context();
  OperatorPtr input = builder.Build(outerPlanState(node), inputs);
  const uint64_t limit = LimitOf(plan, builder.compiler());
  if (limited_keys.empty()) {
    input = MakeTopRows(context, std::move(input), spec.keys, limit, plan.keeps_ties);
  } else if (limited_keys.size() < spec.keys.size() && !spec.keys[limited_keys.size()].collator) {
    input = MakeTopRowsOfGroups(context, std::move(input), limited_keys,
                                spec.keys[limited_keys.size()], limit);
  }
  return {MakeSort(context, EngineStateOf(node)->usage, std::move(input), std::move(spec)),
          restated};
}

}  // namespace columnar
