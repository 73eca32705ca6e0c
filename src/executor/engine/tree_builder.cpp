#include "executor/engine/tree_builder.h"

#include "engine/operators/concatenation.h"
#include "engine/operators/projection.h"
#include "executor/engine/batch_nodes.h"
#include "executor/engine/engine_node.h"
#include "executor/engine/measured.h"
#include "executor/engine/offered_rows.h"
#include "executor/engine/plan_source.h"
#include "executor/engine/scan_source.h"
#include "executor/expression_shapes.h"
#include "executor/scan/scan_node.h"
#include "pg/compat_executor.h"
#include "pg/guard.h"
#include "pg/memory.h"
#include "vector/kernels/leaves.h"

namespace columnar {
namespace {

PlanState* OnlyChildOf(PlanState* node) {
  return IsA(node, SubqueryScanState) ? castNode(SubqueryScanState, node)->subplan
                                      : outerPlanState(node);
}

Built BuildPassingStep(TreeBuilder& builder, PlanState* node, const EnginePlan& /*plan*/,
                       List* expressions) {
  WantedColumns wanted;
  List* restated = OverWanted(expressions, wanted);
  return {builder.Build(OnlyChildOf(node), wanted), restated};
}

// As OverWanted, for an input that can only give whole columns.
List* OverVariables(const List* expressions, WantedColumns& read) {
  return reinterpret_cast<List*>(pg::Call([&] {
    return ReplaceNodes(expressions, [&](Node* part) -> const void* {
      return IsA(part, Var)
                 ? ColumnVariable(pg::Entry([&] { return read.Add(AsExpr(part)); }), part)
                 : nullptr;
    });
  }));
}

// Whether some expression names one of a node's computed targets twice. Jumps.
bool RepeatsComputedTarget(const List* expressions, const List* targets) {
  for (const Expr* expression : Each<Expr*>(expressions)) {
    Bitmapset* named = nullptr;
    const bool repeats = AnyNode(expression, [&](Node* part) {
      if (!IsA(part, Var)) return false;
      const int place = castNode(Var, part)->varattno;
      const Expr* target = WithoutRelabel(list_nth_node(TargetEntry, targets, place - 1)->expr);
      if (IsA(target, Const) || IsReadable(AsNode(target))) return false;
      if (bms_is_member(place, named)) return true;
      named = bms_add_member(named, place);
      return false;
    });
    if (repeats) return true;
  }
  return false;
}

Built BuildForeignStep(TreeBuilder& builder, PlanState* node, const EnginePlan& /*plan*/,
                       List* expressions) {
  WantedColumns read;
  List* restated = OverVariables(expressions, read);
  return {BatchNodeOf(node->plan)->build(builder, node, read.expressions()), restated};
}

StepBuilder* BuilderOf(const Plan* node, EngineStep step) {
  if (BatchNodeOf(node) != nullptr && !PassesOuterPlanOn(node)) return BuildForeignStep;
  switch (step) {
    case EngineStep::kGroup:
      return BuildGroupStep;
    case EngineStep::kSort:
      return BuildSortStep;
    case EngineStep::kJoin:
      return BuildJoinStep;
    case EngineStep::kWindow:
      return BuildWindowStep;
    case EngineStep::kKeys:
    case EngineStep::kElements:
      return BuildExpansionStep;
    default:
      return BuildPassingStep;
  }
}

}  // namespace

double ExpectedBytes(const PlanState* node, const WantedColumns& wanted) {
  constexpr double kBytesOfValue = 12;
  return node->plan->plan_rows *
         (node->plan->plan_width + kBytesOfValue * static_cast<double>(wanted.size()));
}

OperatorPtr TreeBuilder::Build(PlanState* node, const WantedColumns& wanted) {
  WantedColumns plain;
  ProjectionSpec spec;
  std::vector<std::pair<InputId, KeyForm>> columns;
  for (InputId column = 0; column < wanted.size(); ++column) {
    const KeyForm form = wanted.form(column);
    const InputId source = plain.Add(ExprAt(wanted.expressions(), static_cast<int>(column)));
    columns.emplace_back(source, form);
    spec.copied.push_back(form == KeyForm::kAsItIs ? std::optional(source) : std::nullopt);
  }
  OperatorPtr root = BuildExpressions(node, plain.expressions());
  if (plain.size() == wanted.size() &&
      std::ranges::count(spec.copied, std::optional<InputId>()) == 0)
    return root;
  for (const auto& [source, form] : columns)
    spec.kinds.push_back(KindOfNormalKey(form, root->kinds()[source]));
  spec.compile = [columns] {
    std::vector<ExpressionPtr> compiled(columns.size());
    for (size_t i = 0; i < columns.size(); ++i)
      compiled[i] = MakeNormalKey(columns[i].second, MakeColumnInput(columns[i].first));
    return compiled;
  };
  return MakeProjection(std::move(root), std::move(spec));
}

OperatorPtr TreeBuilder::BuildTop(PlanState* node, List* quals) {
  List* leaves = EngineStateOf(node)->plan.leaves;
  return BuildStep(node, leaves, InTermsOf(quals, leaves), false);
}

OperatorPtr TreeBuilder::BuildExpressions(PlanState* node, List* expressions) {
  Plan* plan = node->plan;
  if (OperatorPtr offered = MakeOfferedSource(node)) {
    if (plan->qual != NIL) {
      offered = MeasureFiltered(*this, node, std::move(offered),
                                [this, plan] { return CompileConditions(plan->qual); });
    }
    return Project(std::move(offered), InTermsOf(expressions, plan->targetlist));
  }
  const bool gives_batches = pg::Call([&] {
    check_stack_depth();
    // A recheck puts single rows in the place of some scans.
    return GivesBatches(plan) && !(IsColumnarScan(plan) && node->state->es_epq_active != nullptr);
  });
  if (!gives_batches) {
    WantedColumns read;
    List* restated = OverVariables(expressions, read);
    return Project(std::make_unique<PlanSource>(context_, node, read.expressions()), restated);
  }
  if (node->chgParam != nullptr) {
    // The nodes below are left notes of what has changed, which may outlive this pass.
    const pg::ContextScope scope(node->state->es_query_cxt);
    pg::Call([&] { ExecReScan(node); });
  }
  if (IsA(node, AppendState))
    return Measure(*this, node, BuildAppend(castNode(AppendState, node), expressions));
  // Copies of a target would multiply with each level of subqueries.
  if (pg::Call([&] { return RepeatsComputedTarget(expressions, plan->targetlist); })) {
    WantedColumns read;
    List* restated = OverVariables(expressions, read);
    return Project(BuildExpressions(node, read.expressions()), restated);
  }
  List* outputs = InTermsOf(expressions, plan->targetlist);
  if (IsColumnarScan(plan)) return Measure(*this, node, MakeScanSource(*this, node, outputs));
  const EngineState* state = EngineStateOf(node);
  if (state == nullptr) return BuildStep(node, outputs, plan->qual, true);
  return BuildStep(node, InTermsOf(outputs, state->plan.leaves),
                   InTermsOf(plan->qual, state->plan.leaves), true);
}

OperatorPtr TreeBuilder::BuildAppend(AppendState* node, List* expressions) {
  Bitmapset* kept = nullptr;
  const bool is_pruned = node->as_nplans > 0 && pg::Call([&] { return PruneAppend(node, &kept); });
  std::vector<OperatorPtr> inputs;
  for (int place = 0; place < node->as_nplans; ++place) {
    if (!is_pruned || bms_is_member(place, kept))
      inputs.push_back(BuildExpressions(node->appendplans[place], expressions));
  }
  return MakeConcatenation(context_, KindsOf(expressions), std::move(inputs));
}

OperatorPtr TreeBuilder::BuildStep(PlanState* node, List* outputs, List* quals, bool is_measured) {
  const EngineState* state = EngineStateOf(node);
  const EnginePlan plan = state != nullptr ? state->plan : EnginePlan();
  OperatorPtr root;
  if (BuilderOf(node->plan, plan.step) == BuildPassingStep && quals == NIL) {
    root = BuildExpressions(OnlyChildOf(node), outputs);
  } else {
    Built built = BuilderOf(node->plan, plan.step)(
        *this, node, plan, pg::Call([&] { return list_concat_copy(outputs, quals); }));
    root = std::move(built.root);
    if (quals != NIL) {
      List* conditions =
          pg::Call([&] { return list_copy_tail(built.expressions, list_length(outputs)); });
      root = MeasureFiltered(*this, node, std::move(root),
                             [this, conditions] { return CompileConditions(conditions); });
    }
    root = Project(std::move(root), list_truncate(built.expressions, list_length(outputs)));
  }
  return is_measured ? Measure(*this, node, std::move(root)) : std::move(root);
}

OperatorPtr TreeBuilder::Project(OperatorPtr input, List* expressions) const {
  ProjectionSpec spec;
  spec.kinds = KindsOf(expressions);
  bool is_same = input->kinds().size() == spec.kinds.size();
  for (Expr* expression : Each<Expr*>(expressions)) {
    Expr* bare = WithoutRelabel(expression);
    spec.copied.push_back(IsA(bare, Var) ? std::optional<InputId>(castNode(Var, bare)->varattno - 1)
                                         : std::nullopt);
    is_same = is_same && spec.copied.back() == spec.copied.size() - 1;
  }
  if (is_same) return input;
  spec.compile = [&compiler = compiler_, expressions] {
    std::vector<ExpressionPtr> compiled;
    for (Expr* expression : Each<Expr*>(expressions))
      compiled.push_back(compiler.BranchValue(expression));
    return compiled;
  };
  return MakeProjection(std::move(input), std::move(spec));
}

std::vector<PredicatePtr> TreeBuilder::CompileConditions(const List* conditions) const {
  std::vector<PredicatePtr> compiled;
  for (Expr* condition : Each<Expr*>(conditions))
    compiled.push_back(compiler_.BranchCondition(condition));
  return compiled;
}

void TreeBuilder::Report() const {
  for (const auto& tally : tallies_) tally->Report();
}

}  // namespace columnar
