#include "engine/operators/hash_join.h"
#include "executor/engine/engine_node.h"
#include "executor/engine/key_types.h"
#include "executor/engine/tree_builder.h"
#include "executor/expression_shapes.h"
#include "pg/compat_executor.h"
#include "pg/guard.h"

namespace columnar {
namespace {

void DescribeJoinType(const EnginePlan& plan, JoinSpec& spec) {
  const JoinType type = plan.join_type;
  if (type == JOIN_SEMI || IsRightSemiJoin(type)) spec.output = JoinSpec::Output::kMatchedProbeRows;
  if (type == JOIN_ANTI || IsRightAntiJoin(type))
    spec.output = JoinSpec::Output::kUnmatchedProbeRows;
  spec.keeps_probe_rows = type == JOIN_LEFT || type == JOIN_FULL;
  spec.keeps_build_rows = type == JOIN_RIGHT || type == JOIN_FULL;
  if (plan.builds_outer) std::swap(spec.keeps_probe_rows, spec.keeps_build_rows);
}

// The side that a column, or a key of one, is read from. Jumps.
int SideOf(const Node* readable) {
  int side = 0;
  AnyNode(readable,
          [&](Node* node) { return IsA(node, Var) && (side = castNode(Var, node)->varno) != 0; });
  return side;
}

}  // namespace

Built BuildJoinStep(TreeBuilder& builder, PlanState* node, const EnginePlan& plan,
                    List* expressions) {
  JoinSpec spec;
  DescribeJoinType(plan, spec);
  spec.keys = list_length(plan.keys);
  WantedColumns probe;
  WantedColumns build;
  for (int place = 0; place < list_length(plan.keys); ++place) {
    const KeyForm form = pg::Call([&] {
      return JoinFormOf(list_nth_node(OpExpr, plan.key_conditions, place))
          .value_or(KeyForm::kAsItIs);
    });
    (plan.builds_outer ? build : probe).AddAgain(ExprAt(plan.keys, place), form);
    (plan.builds_outer ? probe : build).AddAgain(ExprAt(plan.inner_keys, place), form);
  }

  // The build side's columns come last, and its keys not at all.
  WantedColumns kept;
  List* kept_columns = NIL;
  const int build_side = plan.builds_outer ? OUTER_VAR : INNER_VAR;
  List* restated = reinterpret_cast<List*>(pg::Call([&] {
    return ReplaceNodes(
        list_concat_copy(expressions, plan.conditions), [&](Node* part) -> const void* {
          if (!IsReadable(part)) return nullptr;
          const bool is_kept = SideOf(part) == build_side;
          Var* column = ColumnVariable(
              pg::Entry([&] { return (is_kept ? kept : probe).Add(AsExpr(part)); }), part);
          if (is_kept) kept_columns = lappend(kept_columns, column);
          return column;
        });
  }));
  for (Var* column : Each<Var*>(kept_columns))
    column->varattno = static_cast<AttrNumber>(column->varattno + probe.size());
  for (Expr* column : Each<Expr*>(kept.expressions())) build.AddAgain(column, KeyForm::kAsItIs);
  if (plan.conditions != NIL) {
    List* conditions = pg::Call([&] { return list_copy_tail(restated, list_length(expressions)); });
    spec.compile_conditions = [&builder, conditions] {
      return builder.CompileConditions(conditions);
    };
  }

  PlanState* build_node = plan.builds_outer ? outerPlanState(node) : innerPlanState(node);
  spec.expected_build_bytes = ExpectedBytes(build_node, build);
  PlanState* probe_node = plan.builds_outer ? innerPlanState(node) : outerPlanState(node);
  spec.expected_probe_bytes = ExpectedBytes(probe_node, probe);
  OperatorPtr probe_input = builder.Build(probe_node, probe);
  return {MakeHashJoin(builder.context(), EngineStateOf(node)->usage, std::move(probe_input),
                       builder.Build(build_node, build), std::move(spec)),
          list_truncate(restated, list_length(expressions))};
}

}  // namespace columnar
