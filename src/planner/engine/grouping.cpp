#include "executor/engine/aggregate_calls.h"
#include "executor/engine/key_types.h"
#include "executor/expression_shapes.h"
#include "planner/engine/engine_nodes.h"
#include "planner/engine/plan_order.h"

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
  PlanPlace below = place.Below({OrderNeed::kNone}, place.Repeats(original));
  below.is_rechecked = false;
  input = ConvertPlan(sorted != nullptr ? WithoutSort(input) : input, below);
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
  int tables_of_set = 1;
  for (const Node* leaf :
       Each<Node*>(LeavesIn(list_concat_copy(plan->targetlist, plan->qual), false))) {
    if (IsA(leaf, Aggref) && reinterpret_cast<const Aggref*>(leaf)->aggdistinct != NIL)
      ++tables_of_set;

    if (const char* obstacle = IsA(leaf, Aggref) ? ObstacleTo(AggregateUse::Of(leaf)) : nullptr)
      return {.obstacle = obstacle};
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
  // From PostgreSQL 16 on, a DISTINCT aggregate may have its input sorted.
  const bool is_presorted = AnyNode(plan->targetlist, [](Node* leaf) {
    return IsA(leaf, Aggref) && castNode(Aggref, leaf)->aggdistinct != NIL;
  });
  if (sorted == nullptr && is_presorted) plan->lefttree = WithoutSort(plan->lefttree);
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
