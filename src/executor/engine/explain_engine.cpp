#include "executor/engine/explain_engine.h"

#include "executor/engine/engine_run.h"
#include "executor/expression_shapes.h"
#include "executor/scan/explain.h"
#include "pg/compat_executor.h"

namespace columnar {
namespace {

const char* JoinName(JoinType type) {
  if (IsRightAntiJoin(type)) return "Hash Right Anti Join";
  if (IsRightSemiJoin(type)) return "Hash Right Semi Join";
  switch (type) {
    case JOIN_LEFT:
      return "Hash Left Join";
    case JOIN_RIGHT:
      return "Hash Right Join";
    case JOIN_FULL:
      return "Hash Full Join";
    case JOIN_SEMI:
      return "Hash Semi Join";
    case JOIN_ANTI:
      return "Hash Anti Join";
    default:
      return "Hash Join";
  }
}

struct EngineExplainer {
  const EnginePlan& plan;
  List* context;
  ExplainState* explain;

  char* TextOf(const void* expression) const {
    return deparse_expression(AsNode(expression), context,
                              explain->verbose || list_length(explain->rtable) > 1, false);
  }
  void Show(const char* label, const List* expressions) const {
    List* texts = NIL;
    for (Expr* expression : Each<Expr*>(expressions)) texts = lappend(texts, TextOf(expression));
    if (texts != NIL) ExplainPropertyList(label, texts, explain);
  }
  void ShowKeys(const char* label, int begin, int end) const {
    Show(label, list_copy_tail(list_truncate(list_copy(plan.keys), end), begin));
  }

  void ShowGrouping() const {
    Show("Group Key", plan.keys);
    if (list_length(plan.sets) > 1)
      ExplainPropertyInteger("Grouping Sets", nullptr, list_length(plan.sets), explain);
    List* aggregates = NIL;
    for (Node* leaf : Each<Node*>(plan.leaves)) {
      if (IsA(leaf, Aggref)) aggregates = lappend(aggregates, leaf);
    }
    Show("Aggregates", aggregates);
  }

  void ShowSort() const {
    ShowKeys("Cluster Key", 0, plan.cluster_keys);
    List* keys = NIL;
    for (int place = plan.cluster_keys; place < list_length(plan.keys); ++place) {
      keys = lappend(keys, SortKeyText(TextOf(ExprAt(plan.keys, place)),
                                       list_nth_node(SortGroupClause, plan.clauses, place)));
    }
    if (keys != NIL) ExplainPropertyList("Sort Key", keys, explain);
    Show(plan.limited_keys > 0 ? "First Rows of Each" : "First Rows", plan.limits);
  }

  void ShowStep() const {
    constexpr const char* kNames[] = {"Collect", "Group",       "Order",         nullptr,
                                      "Window",  "Object Keys", "Array Elements"};
    ExplainPropertyText("Operator",
                        plan.step == EngineStep::kJoin ? JoinName(plan.join_type)
                                                       : kNames[static_cast<int>(plan.step)],
                        explain);
    if (plan.step == EngineStep::kGroup) ShowGrouping();
    if (plan.step == EngineStep::kSort) ShowSort();
    if (plan.step == EngineStep::kKeys) Show("Document", plan.keys);
    if (plan.step == EngineStep::kElements) Show("Array", plan.keys);
    if (plan.step == EngineStep::kWindow) {
      ShowKeys("Partition Key", 0, plan.cluster_keys);
      ShowKeys("Order Key", plan.cluster_keys, list_length(plan.keys));
    }
    if (plan.step != EngineStep::kJoin) return;
    Show("Hash Cond", plan.key_conditions);
    Show("Join Filter", plan.conditions);
    ExplainPropertyText("Hashed Side", plan.builds_outer ? "outer" : "inner", explain);
  }
};

}  // namespace

void ExplainEngineNode(CustomScanState* node, List* ancestors, ExplainState* explain) {
  const EngineState& state = *EngineStateOf(&node->ss.ps);
  EngineExplainer{state.plan,
                  set_deparse_context_plan(explain->deparse_cxt, node->ss.ps.plan, ancestors),
                  explain}
      .ShowStep();
  ExplainNotes(castNode(CustomScan, node->ss.ps.plan), explain);
  if (!explain->analyze) return;
  const auto kilobytes = [](uint64_t bytes) { return (bytes + 1023) / 1024; };
  ExplainPropertyUInteger("Peak Memory Usage", "kB", kilobytes(state.usage.memory_bytes), explain);
  if (state.usage.disk_bytes > 0 || explain->format != EXPLAIN_FORMAT_TEXT) {
    ExplainPropertyUInteger("Disk Usage", "kB", kilobytes(state.usage.disk_bytes), explain);
  }
  if (state.run != nullptr)
    ExplainPropertyUInteger("Threads", nullptr, state.run->most_threads(), explain);
}

}  // namespace columnar
