#include "executor/engine/aggregate_calls.h"
#include "executor/engine/key_types.h"
#include "executor/expression_shapes.h"
#include "executor/switches.h"
#include "planner/engine/engine_nodes.h"
#include "planner/engine/plan_order.h"
#include "planner/engine/presorted_rows.h"

namespace columnar {
namespace {

// Some columns of a node's input, as Agg, Group and Unique name them.
struct GroupColumns {
  int count;
  const AttrNumber* places;
  const Oid* operators;
  const Oid* collations;
};

template <typename GroupingNode>
GroupColumns GroupColumnsOf(const GroupingNode* node) {
  return {node->numCols, node->grpColIdx, node->grpOperators, node->grpCollations};
}

// Adds a set of the first `count` columns, and says what stands in the way, if anything.
const char* AddGroupingSet(const Plan* input, const GroupColumns& columns, int count,
                           EnginePlan& plan) {
  List* set = NIL;
  for (int i = 0; i < count; ++i) {
    Var* key = OuterColumn(input, columns.places[i], columns.collations[i]);
    if (!EqualityFormOf(key->vartype, columns.operators[i], key->varcollid)) {
      return psprintf("values of type %s%s cannot be hashed by their bytes",
                      format_type_be(key->vartype),
                      OidIsValid(key->varcollid) ? " and this collation" : "");
    }
    plan.keys = list_append_unique(plan.keys, key);
    set = list_append_unique_int(set, PositionOf(plan.keys, key));
  }
  plan.sets = lappend(plan.sets, set);
  return nullptr;
}

const char* AddGroupingSets(const Plan* input, const Agg* node, EnginePlan& plan) {
  const GroupColumns columns = GroupColumnsOf(node);
  if (node->groupingSets == NIL || node->aggstrategy == AGG_HASHED ||
      node->aggstrategy == AGG_MIXED) {
    return AddGroupingSet(input, columns, columns.count, plan);
  }
  for (const List* set : Each<List*>(node->groupingSets)) {
    if (const char* obstacle = AddGroupingSet(input, columns, list_length(set), plan))
      return obstacle;
  }
  return nullptr;
}

// What a node's aggregates ask of the order of its input.
enum class InputOrder : uint8_t {
  kAny,
  kOwn,    // some sort their rows, which from PostgreSQL 16 on a node below may do for them
  kGiven,  // some list their rows as they come
};

InputOrder InputOrderOf(const Plan* plan) {
  InputOrder order = InputOrder::kAny;
  for (const Node* leaf :
       Each<Node*>(LeavesIn(list_concat_copy(plan->targetlist, plan->qual), false))) {
    if (!IsA(leaf, Aggref)) continue;
    const AggregateUse use = AggregateUse::Of(leaf);
    if (use.sort_keys != NIL) order = InputOrder::kOwn;
    if (use.sort_keys == NIL && RuleFor(use.function)->collects) return InputOrder::kGiven;
  }
  return order;
}

// The engine holds a group's sort keys beside its values, where PostgreSQL would use a file.
bool CollectsTooMuch(const Agg* node, const AggregateUse& use) {
  constexpr double kBytesOfRow = 32;
  constexpr double kMostTimesMemory = 8;
  if (!RuleFor(use.function)->collects || use.distinct != nullptr ||
      EngineUseIs(EngineUse::kAlways))
    return false;
  const Plan* input = node->plan.lefttree;
  const double groups =
      node->groupingSets != NIL ? 1 : std::max(static_cast<double>(node->numGroups), 1.0);
  return input->plan_rows / groups * (input->plan_width + kBytesOfRow) >
         kMostTimesMemory * static_cast<double>(get_hash_memory_limit());
}

// `sorted` are the columns by which the input was sorted for the node, if it was.
Conversion FinishGrouping(Plan* original, EnginePlan plan, const Bitmapset* sorted,
                          bool keeps_order, const PlanPlace& place) {
  Plan* input = original->lefttree;
  List* order = keeps_order ? OrderWithin(OrderOf(input), sorted) : NIL;
  Bitmapset* ordered = nullptr;
  for (const SortedColumn* column : Each<SortedColumn*>(order))
    ordered = bms_add_members(ordered, column->places);
  // A sort that is only for this node leaves out the columns that cannot differ.
  const bool is_known =
      bms_is_subset(sorted, ordered) ||
      ((IsA(input, Sort) || IsA(input, IncrementalSort) || IsA(input, MergeAppend)) &&
       list_length(order) == list_length(OrderOf(input)));
  if (keeps_order && !is_known && place.need.kind != OrderNeed::kNone &&
      place.need.kind != OrderNeed::kCustomary) {
    return {.obstacle = "its input comes in an order that the plan relies on"};
  }
  plan.step = EngineStep::kGroup;
  // With keys that are all constant, or none, PostgreSQL still gives no group for no rows.
  List* quals = original->qual;
  const Agg* aggregate = IsA(original, Agg) ? castNode(Agg, original) : nullptr;
  if (plan.keys == NIL && (aggregate == nullptr || (aggregate->aggstrategy != AGG_PLAIN &&
                                                    aggregate->groupingSets == NIL))) {
    quals = lcons(MakeComparison(AsExpr(MakeAggregate(F_COUNT_, INT8OID, NIL)),
                                 BTGreaterStrategyNumber, Int64GetDatum(0)),
                  list_copy(quals));
  }
  plan.expected_groups = static_cast<int>(std::min<double>(original->plan_rows, INT_MAX));
  const InputOrder input_order = InputOrderOf(original);
  const bool needs_order = input_order == InputOrder::kGiven;
  PlanPlace below =
      place.Below({needs_order ? OrderNeed::kTotal : OrderNeed::kNone}, place.Repeats(original));
  below.is_rechecked = false;
  const bool drops_sort = needs_order ? sorted != nullptr && aggregate->groupingSets == NIL &&
                                            SortsOnlyBy(input, sorted)
                                      : sorted != nullptr || input_order == InputOrder::kOwn;
  input = ConvertPlan(drops_sort ? WithoutSort(input) : input, below);
  return {
      MakeOrderedEngineNode({original, plan, original->targetlist, quals, input}, order, place)};
}

}  // namespace

Conversion ConvertGrouping(Plan* plan, const PlanPlace& place) {
  EnginePlan grouping;
  if (IsA(plan, Group)) {
    const GroupColumns columns = GroupColumnsOf(castNode(Group, plan));
    if (const char* obstacle = AddGroupingSet(plan->lefttree, columns, columns.count, grouping))
      return {.obstacle = obstacle};
    return FinishGrouping(plan, grouping, PlacesOf(columns.places, columns.count), true, place);
  }
  const Agg* node = castNode(Agg, plan);
  if (node->aggsplit != AGGSPLIT_SIMPLE)
    return {.obstacle = "it is part of an aggregation in stages"};
  RemakePresortedRows(plan);
  int tables_of_set = 1;
  for (const Node* leaf :
       Each<Node*>(LeavesIn(list_concat_copy(plan->targetlist, plan->qual), false))) {
    if (!IsA(leaf, Aggref)) continue;
    const AggregateUse use = AggregateUse::Of(leaf);
    if (use.distinct != nullptr) ++tables_of_set;
    if (const char* obstacle = ObstacleTo(use)) return {.obstacle = obstacle};
    if (CollectsTooMuch(node, use))
      return {.obstacle = "an aggregate's groups are too large to hold"};
  }
  Bitmapset* sorted = nullptr;
  for (const Agg* part : Each<Agg*>(lcons(plan, list_copy(node->chain)))) {
    if (const char* obstacle = AddGroupingSets(plan->lefttree, part, grouping))
      return {.obstacle = obstacle};
    if (part->aggstrategy == AGG_SORTED && sorted == nullptr)
      sorted = PlacesOf(part->grpColIdx, part->numCols);
  }
  // Each table needs some memory, however many share work_mem.
  constexpr int kMostTables = 64;
  if (list_length(grouping.sets) * tables_of_set > kMostTables)
    return {.obstacle = "it has too many grouping sets and DISTINCT aggregates"};
  return FinishGrouping(plan, grouping, sorted,
                        node->aggstrategy == AGG_SORTED && node->chain == NIL && sorted != nullptr,
                        place);
}

Conversion ConvertUnique(Plan* plan, const PlanPlace& place) {
  Unique* node = castNode(Unique, plan);
  const GroupColumns columns = {node->numCols, node->uniqColIdx, node->uniqOperators,
                                node->uniqCollations};
  Bitmapset* places = PlacesOf(columns.places, columns.count);
  EnginePlan grouping;
  if (bms_num_members(places) == list_length(plan->targetlist) &&
      AddGroupingSet(plan->lefttree, columns, columns.count, grouping) == nullptr) {
    if (const Conversion grouped = FinishGrouping(plan, grouping, places, true, place);
        grouped.plan != nullptr)
      return grouped;
  }
  return {ConvertFirstRows(node, place)};
}

}  // namespace columnar
