#include "planner/engine/conversion.h"

#include "executor/cursor_watch.h"
#include "executor/engine/batch_nodes.h"
#include "executor/engine/columns.h"
#include "executor/engine/engine_node.h"
#include "executor/expression_shapes.h"
#include "executor/scan/scan_node.h"
#include "executor/scan/scan_plan.h"
#include "executor/switches.h"
#include "pg/compat_executor.h"
#include "planner/engine/engine_nodes.h"
#include "planner/engine/plan_inputs.h"
#include "planner/engine/plan_order.h"
#include "planner/engine/run_conditions.h"
#include "planner/engine/subquery_lists.h"

namespace columnar {
namespace {

bool IsSourceOfBatches(const Plan* plan) {
  return IsColumnarScan(plan) || (BatchNodeOf(plan) != nullptr && !PassesOuterPlanOn(plan));
}

// The nearest source of batches or engine node at or below the node.
CustomScan* OwnNodeBelow(Plan* plan) {
  check_stack_depth();
  if (IsSourceOfBatches(plan) || IsEngineNode(plan)) return castNode(CustomScan, plan);
  CustomScan* found = nullptr;
  ForEachInput(plan, [&](Plan*& input) { found = found != nullptr ? found : OwnNodeBelow(input); });
  return found;
}

// Whether batches can come up to the node from a columnar scan.
bool ReachesBatches(Plan* plan) {
  check_stack_depth();
  if (IsSourceOfBatches(plan)) return GivesBatches(plan);
  if (IsA(plan, Limit)) return false;
  if (IsA(plan, NestLoop) && castNode(NestLoop, plan)->nestParams != NIL) {
    const Plan* inner = plan->righttree;
    return (IsA(inner, FunctionScan) ||
            (IsA(inner, Memoize) && IsA(inner->lefttree, FunctionScan))) &&
           ReachesBatches(plan->lefttree);
  }
  bool reaches = false;
  ForEachInput(plan, [&](Plan*& input) { reaches = reaches || ReachesBatches(input); });
  return reaches;
}

// Where there is next to nothing to do, PostgreSQL's nodes start sooner.
bool IsWorthConverting(Plan* plan) {
  constexpr double kFewRows = 200;
  constexpr double kManyRows = 10000;
  constexpr double kCheap = 1000;
  if (EngineUseIs(EngineUse::kAlways)) return true;
  double rows = 0;
  ForEachInput(plan, [&](Plan*& input) { rows += input->plan_rows; });
  if (ReachesBatches(plan)) return IsA(plan, Agg) || rows >= kFewRows || plan->total_cost >= kCheap;
  // Rows that come one by one are worth taking only where PostgreSQL would hold them all too.
  const Plan* input = plan->lefttree;
  const bool holds_rows = IsA(plan, Sort) || IsA(input, Sort) ||
                          (IsA(plan, Agg) && castNode(Agg, plan)->aggstrategy == AGG_HASHED);
  return holds_rows && rows >= kManyRows;
}

struct NodeConverter {
  NodeTag tag;
  const char* name;
  Conversion (*convert)(Plan* plan, const PlanPlace& place);
};

constexpr NodeConverter kConverters[] = {
    {T_Agg, "Aggregate", ConvertGrouping},
    {T_Group, "Group", ConvertGrouping},
    {T_Unique, "Unique", ConvertUnique},
    {T_SetOp, "SetOp", ConvertSetOperation},
    {T_Sort, "Sort", ConvertSort},
    {T_IncrementalSort, "Sort", ConvertSort},
    {T_WindowAgg, "WindowAgg", ConvertWindow},
    {T_NestLoop, "Nested Loop", ConvertExpansion},
    {T_ProjectSet, "ProjectSet", ConvertExpansion},
    {T_HashJoin, "Hash Join", ConvertJoin},
    {T_MergeJoin, "Merge Join", ConvertJoin},
    {T_NestLoop, "Nested Loop", ConvertJoin},
};

bool IsSteadyLimit(const Node* rows) {
  return CanRunOnBatches(AsExpr(rows)) && !AnyNode(rows, [](Node* node) {
           return IsA(node, Param) && castNode(Param, node)->paramkind != PARAM_EXTERN;
         });
}

OrderNeed NeedOfLimit(const Limit* limit) {
  OrderNeed need;
  if (limit->limitCount == nullptr || !IsSteadyLimit(limit->limitCount) ||
      !IsSteadyLimit(limit->limitOffset))
    return need;
  need.keeps_ties = limit->limitOption == LIMIT_OPTION_WITH_TIES;
  if (need.keeps_ties &&
      !SortsOnlyBy(limit->plan.lefttree, PlacesOf(limit->uniqColIdx, limit->uniqNumCols)))
    return {};
  need.limits = limit->limitOffset != nullptr ? ListOf({limit->limitCount, limit->limitOffset})
                                              : ListOf({limit->limitCount});
  return need;
}

// For a node that gives its input's rows in their order, or some of them.
OrderNeed NeedThrough(const Plan* plan, const OrderNeed& above) {
  OrderNeed need = {above.kind};
  if (above.kind == OrderNeed::kClustered) {
    need.columns = IsA(plan, Append) ? nullptr : PlacesBelow(plan, above.columns);
    if (need.columns == nullptr) need.kind = OrderNeed::kTotal;
  }
  if (plan->qual != NIL || above.limited_columns != nullptr) return need;
  return {need.kind, need.columns, above.limits, nullptr, above.keeps_ties};
}

// For an input of a node that stays PostgreSQL's.
PlanPlace PlaceOfInput(Plan* plan, const Plan* input, const PlanPlace& place) {
  PlanPlace below = place;
  below.need = {};
  below.is_in_engine = false;
  switch (nodeTag(plan)) {
    case T_Append:
    case T_Result:
    case T_SubqueryScan:
      below.need = NeedThrough(plan, place.need);
      below.is_in_engine = place.is_in_engine && GivesBatches(plan);
      break;
    case T_MergeAppend:
      below.need = {OrderNeed::kTotal, nullptr,
                    place.need.limited_columns == nullptr ? place.need.limits : NIL, nullptr,
                    place.need.keeps_ties};
      break;
    case T_Limit:
      below.need = NeedOfLimit(castNode(Limit, plan));
      below.may_stop_early = true;
      break;
    case T_Agg:
      below.may_stop_early = false;
      below.is_fetched_in_parts &= castNode(Agg, plan)->aggstrategy == AGG_SORTED;
      break;
    case T_Hash:
    case T_Sort:
      below.need.kind = OrderNeed::kNone;
      below.may_stop_early = below.is_fetched_in_parts = false;
      [[fallthrough]];
    case T_Material:
      below.is_rescanned = place.is_rescanned && !place.Repeats(plan);
      break;
    case T_NestLoop:
      if (input != plan->righttree) break;
      below.is_rescanned = below.may_stop_early = true;
      for (const NestLoopParam* parameter :
           Each<NestLoopParam*>(castNode(NestLoop, plan)->nestParams)) {
        below.varying = bms_add_member(bms_copy(below.varying), parameter->paramno);
      }
      break;
    case T_RecursiveUnion:
      below.is_rescanned |= input == plan->righttree;
      below.varying =
          bms_add_member(bms_copy(below.varying), castNode(RecursiveUnion, plan)->wtParam);
      break;
    case T_ModifyTable:
      below.need.kind = place.need.kind;
      below.is_rechecked = castNode(ModifyTable, plan)->operation != CMD_INSERT;
      break;
    case T_LockRows:
      below.is_rechecked = true;
      break;
    default:
      break;
  }
  return below;
}

// Whether it is only scans that do much work for few rows, which threads can share.
bool IsWorthCollecting(Plan* plan, const PlanPlace& place) {
  if (place.is_in_engine || !place.may_read_ahead || place.is_rescanned || place.is_rechecked ||
      max_parallel_workers_per_gather == 0 || !(IsColumnarScan(plan) || IsA(plan, Append)) ||
      plan->total_cost - 2 * cpu_tuple_cost * plan->plan_rows < parallel_setup_cost) {
    return false;
  }
  const auto is_plain_scan = [&](Plan* scan) {
    if (!IsColumnarScan(scan) || scan->qual == NIL || !GivesBatches(scan)) return false;
    // What could fail must be computed only for the rows that are fetched.
    for (const TargetEntry* target : Each<TargetEntry*>(scan->targetlist)) {
      if (place.may_stop_early && !IsReadable(AsNode(WithoutRelabel(target->expr)))) return false;
    }
    return true;
  };
  bool is_plain = IsA(plan, Append) ? GivesBatches(plan) : is_plain_scan(plan);
  ForEachInput(plan, [&](Plan*& input) { is_plain = is_plain && is_plain_scan(input); });
  return is_plain;
}

// People rely on the ORDER BY of a subquery or a view too. A function may turn out to be such a
// subquery.
bool MayAskForOrder(const Query* query) {
  check_stack_depth();
  if (query->sortClause != NIL) return true;
  for (const RangeTblEntry* entry : Each<RangeTblEntry*>(query->rtable)) {
    if (entry->rtekind == RTE_CTE ||
        (entry->subquery != nullptr && MayAskForOrder(entry->subquery)))
      return true;
    for (const RangeTblFunction* call : Each<RangeTblFunction*>(entry->functions)) {
      if (IsA(call->funcexpr, FuncExpr) &&
          castNode(FuncExpr, call->funcexpr)->funcid >= FirstUnpinnedObjectId)
        return true;
    }
  }
  return false;
}

// Clusters come in several streams, which only the engine can keep apart.
bool PassesClustersOn(const Plan* plan, const PlanPlace& place) {
  const auto is_batchable = [](const List* expressions) {
    return CanRunOnBatches(AsExpr(ReplaceNodes(expressions, [](Node* node) -> const void* {
      return IsA(node, Aggref) || IsA(node, WindowFunc) || IsA(node, GroupingFunc)
                 ? ColumnVariable(0, node)
                 : nullptr;
    })));
  };
  return place.is_in_engine && !place.Repeats(plan) && is_batchable(plan->targetlist) &&
         is_batchable(plan->qual) && (!IsA(plan, Result) || GivesBatches(plan)) &&
         (!IsA(plan, WindowAgg) ||
          is_batchable(reinterpret_cast<const WindowAgg*>(plan)->runCondition));
}

}  // namespace

PlanPlace PlanPlace::Below(OrderNeed below, bool keeps_result) const {
  PlanPlace place = *this;
  place.need = below;
  place.is_in_engine = true;
  place.is_fetched_in_parts = false;
  place.is_rescanned = is_rescanned && !keeps_result;
  return place;
}

Plan* ConvertPlan(Plan* plan, const PlanPlace& given) {
  if (OwnNodeBelow(plan) == nullptr) return plan;
  PlanPlace place = given;
  if (place.need.kind == OrderNeed::kClustered && !PassesClustersOn(plan, place))
    place.need.kind = OrderNeed::kTotal;
  // Such as nextval, which people use to number the rows of a subquery.
  if (contain_volatile_functions(AsNode(ListOf({plan->targetlist, plan->qual}))) &&
      !IsA(plan, HashJoin) && place.need.kind == OrderNeed::kNone) {
    place.need.kind = OrderNeed::kTotal;
  }
  if (IsWorthCollecting(plan, place)) {
    Plan* collect = MakeEngineNode({plan, {}, PassingTargets(plan), NIL, plan}, place);
    plan->initPlan = NIL;
    return collect;
  }
  const char* note = nullptr;
  const bool is_allowed = !place.is_rechecked || IsA(plan, Agg) || IsA(plan, WindowAgg);
  for (const NodeConverter& converter : kConverters) {
    if (converter.tag != nodeTag(plan)) continue;
    const Conversion conversion =
        !is_allowed ? Conversion{.obstacle = "its rows may be locked or changed"}
        : place.is_fetched_in_parts && StreamsChangeableWork(plan)
            ? Conversion{.obstacle = "settings can change between a cursor's fetches"}
        : !IsWorthConverting(plan)
            ? Conversion{.obstacle = "it has few rows, or they come one by one"}
            : converter.convert(plan, place);
    if (conversion.plan != nullptr) return conversion.plan;
    if (conversion.obstacle != nullptr)
      note = psprintf("%s: %s", converter.name, conversion.obstacle);
  }
  ForEachInput(plan,
               [&](Plan*& input) { input = ConvertPlan(input, PlaceOfInput(plan, input, place)); });
  CustomScan* own = note != nullptr ? OwnNodeBelow(plan) : nullptr;
  if (own != nullptr && BatchNodeOf(&own->scan.plan) == nullptr) AddNote(own, note);
  return plan;
}

void UseEngineIn(PlannedStmt* statement, const Query* query, int cursor_options) {
  DeclareParametersOfRunConditions(statement);
  List* init_plans = ListSubqueriesOfScans(statement);
  bool uses_engine = false;
  PlanPlace place;
  place.uses_engine = &uses_engine;
  place.is_fetched_in_parts =
      (cursor_options & (CURSOR_OPT_FAST_PLAN | CURSOR_OPT_SCROLL | CURSOR_OPT_NO_SCROLL)) != 0;
  ListCell* cell = nullptr;
  foreach (cell, statement->subplans) {
    auto* plan = static_cast<Plan*>(lfirst(cell));
    if (plan == nullptr) continue;
    PlanPlace own = place;
    own.varying = plan->extParam;
    own.is_rescanned = !bms_is_empty(plan->extParam) ||
                       bms_is_member(foreach_current_index(cell) + 1, statement->rewindPlanIDs);
    lfirst(cell) = ConvertPlan(plan, own);
  }
  place.need.kind = MayAskForOrder(query) ? OrderNeed::kTotal : OrderNeed::kCustomary;
  // A cursor may go back, or name its current row.
  place.may_read_ahead =
      (cursor_options & CURSOR_OPT_PARALLEL_OK) != 0 && (cursor_options & CURSOR_OPT_SCROLL) == 0;
  statement->planTree = ConvertPlan(statement->planTree, place);
  statement->planTree->initPlan = list_concat_copy(statement->planTree->initPlan, init_plans);
  // The costs are still those of PostgreSQL's nodes, and compiling would take longer than the
  // query.
  if (uses_engine) statement->jitFlags = 0;
}

}  // namespace columnar
