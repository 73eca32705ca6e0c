#include <cmath>

#include "executor/engine/aggregate_calls.h"
#include "executor/engine/columns.h"
#include "executor/engine/steps/window.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "planner/engine/engine_nodes.h"
#include "planner/engine/plan_order.h"

namespace columnar {
namespace {

void AddWindowKeys(const Plan* input, int count, const AttrNumber* places, const Oid* operators,
                   const Oid* collations, EnginePlan& window) {
  for (int i = 0; i < count; ++i) {
    SortGroupClause* clause = makeNode(SortGroupClause);
    clause->eqop = operators[i];
    clause->sortop = get_ordering_op_for_equality_op(operators[i], true);
    window.keys = lappend(window.keys, OuterColumn(input, places[i], collations[i]));
    window.clauses = lappend(window.clauses, clause);
  }
}

// What a node that works on partitions needs of its input, so that it can serve its own parent too.
OrderNeed NeedOfPartitions(const Plan* plan, Bitmapset* partition, const OrderNeed& above) {
  if (above.kind == OrderNeed::kClustered)
    partition = bms_intersect(partition, PlacesBelow(plan, above.columns));
  if (above.kind > OrderNeed::kClustered || bms_is_empty(partition)) return {OrderNeed::kTotal};
  return {OrderNeed::kClustered, partition};
}

bool IsFiniteAndNotNegative(const Const* offset) {
  const Datum value = offset->constvalue;
  switch (offset->consttype) {
    case INT2OID:
      return DatumGetInt16(value) >= 0;
    case INT4OID:
      return DatumGetInt32(value) >= 0;
    case INT8OID:
      return DatumGetInt64(value) >= 0;
    case FLOAT8OID:
      return DatumGetFloat8(value) >= 0;
    case NUMERICOID:
      return !numeric_is_nan(DatumGetNumeric(value)) && !numeric_is_inf(DatumGetNumeric(value)) &&
             DatumGetBool(
                 DirectFunctionCall2(numeric_ge, value, NumericGetDatum(int64_to_numeric(0))));
    case INTERVALOID: {
      const Interval* interval = DatumGetIntervalP(value);
      return interval->time >= 0 && interval->day >= 0 && interval->month >= 0 &&
             interval->month != INT32_MAX;
    }
    default:
      return false;
  }
}

// Adds one end of a RANGE frame, unless the engine cannot find it.
bool AddRangeOffset(Expr* offset, bool subtracts, EnginePlan& window) {
  Expr* key = AsExpr(llast(window.keys));
  if (!IsA(offset, Const) || castNode(Const, offset)->constisnull ||
      !IsFiniteAndNotNegative(castNode(Const, offset)))
    return false;
  Oid move = InvalidOid;
  switch (const Oid type = getBaseType(TypeOf(key))) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case FLOAT4OID:
    case FLOAT8OID:
      break;
    case NUMERICOID:
      move = subtracts ? F_NUMERIC_SUB : F_NUMERIC_ADD;
      break;
    case INTERVALOID:
      move = subtracts ? F_INTERVAL_MI : F_INTERVAL_PL;
      break;
    case DATEOID:
      key = MakeCall(F_TIMESTAMP_DATE, {key});
      [[fallthrough]];
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      move = type == TIMESTAMPTZOID
                 ? (subtracts ? F_TIMESTAMPTZ_MI_INTERVAL : F_TIMESTAMPTZ_PL_INTERVAL)
                 : (subtracts ? F_TIMESTAMP_MI_INTERVAL : F_TIMESTAMP_PL_INTERVAL);
      break;
    default:
      return false;
  }
  window.frame_offsets = lappend(window.frame_offsets, offset);
  window.moved_keys = lappend(
      window.moved_keys, OidIsValid(move) ? ListOf({key, MakeCall(move, {key, offset})}) : NIL);
  return true;
}

const char* DescribeFrame(const WindowAgg* node, EnginePlan& window) {
  window.frame_options = node->frameOptions;
  window.range_descends = !node->inRangeAsc;
  window.range_has_nulls_first = node->inRangeNullsFirst;
  for (const auto& [offset, preceding] :
       {std::pair(node->startOffset, FRAMEOPTION_START_OFFSET_PRECEDING),
        std::pair(node->endOffset, FRAMEOPTION_END_OFFSET_PRECEDING)}) {
    if (offset == nullptr || (node->frameOptions & FRAMEOPTION_RANGE) == 0) {
      if (!CanRunOnBatches(AsExpr(offset))) return "a frame's offset is volatile or has a subquery";
      window.frame_offsets = lappend(window.frame_offsets, offset);
      window.moved_keys = lappend(window.moved_keys, NIL);
    } else if (node->ordNumCols != 1 ||
               !AddRangeOffset(AsExpr(offset),
                               ((node->frameOptions & preceding) != 0) == node->inRangeAsc,
                               window)) {
      return "a RANGE frame's offset is not a plain constant of a number, a timestamp or an "
             "interval";
    }
  }
  return nullptr;
}

const char* ObstacleToCall(const WindowFunc* call) {
  if (!WindowFunctionOf(call->winfnoid)) {
    return call->winagg
               ? ObstacleTo(AggregateUse::Of(AsNode(call)))
               : psprintf("the engine has no window function %s", format_procedure(call->winfnoid));
  }
  return CanRunOnBatches(AsExpr(call->args))
             ? nullptr
             : "a window function's argument is volatile or has a subquery";
}

// A field stays with its column, by which alone EXPLAIN can name it if the row has no named type.
bool IsColumnOrField(Node* part) {
  return IsReadable(part) || (IsA(part, FieldSelect) && IsA(castNode(FieldSelect, part)->arg, Var));
}

// The operator computes its arguments for every row, but PostgreSQL only for the row whose value is
// taken, and a default only where it is used. So lag(f(x)), say, becomes f(lag(x)) where there is
// such a row. Null if the call needs no change.
Expr* WithLateArguments(const WindowFunc* call) {
  const std::optional<WindowCall::Function> function = WindowFunctionOf(call->winfnoid);
  if (!function || *function < WindowCall::Function::kLag) return nullptr;
  Expr* value = ExprAt(call->args, 0);
  Expr* otherwise = list_length(call->args) > 2 ? ExprAt(call->args, 2) : nullptr;
  const auto is_computed = [](Expr* argument) {
    argument = WithoutRelabel(argument);
    return !IsA(argument, Const) && !IsColumnOrField(AsNode(argument));
  };
  if (!is_computed(value) && (otherwise == nullptr || !is_computed(otherwise))) return nullptr;
  const auto of_other_row = [&](void* taken, void* without_row) {
    WindowFunc* other = Copy(call);
    linitial(other->args) = taken;
    if (otherwise != nullptr) lthird(other->args) = without_row;
    other->wintype = TypeOf(taken);
    other->wincollid = exprCollation(AsNode(taken));
    return AsExpr(other);
  };
  Expr* has_row = of_other_row(makeBoolConst(true, false), makeBoolConst(false, false));
  Node* taken = ReplaceNodes(value, [&](Node* part) -> Expr* {
    if (!IsColumnOrField(part)) return nullptr;
    return of_other_row(part, makeNullConst(TypeOf(part), -1, exprCollation(part)));
  });
  Expr* choice =
      MakeChoice(has_row, AsExpr(taken),
                 otherwise != nullptr ? MakeChoice(make_notclause(has_row), otherwise) : nullptr);
  castNode(CaseExpr, choice)->casecollid = call->wincollid;
  return choice;
}

// The number in a condition such as row_number() <= 3, if the rows past that many matter to
// nothing.
Expr* MostRowsOfPartition(const List* conditions, const List* leaves) {
  for (const Node* leaf : Each<Node*>(leaves)) {
    if (!IsA(leaf, WindowFunc)) continue;
    const Oid function = reinterpret_cast<const WindowFunc*>(leaf)->winfnoid;
    if (function != F_ROW_NUMBER && function != F_RANK_ && function != F_DENSE_RANK_)
      return nullptr;
  }
  for (const OpExpr* condition : Each<OpExpr*>(conditions)) {
    const int side = IsA(linitial(condition->args), WindowFunc) ? 0 : 1;
    Expr* call = ExprAt(condition->args, side);
    Expr* most = ExprAt(condition->args, 1 - side);
    if (!IsA(call, WindowFunc) || castNode(WindowFunc, call)->winfnoid == F_DENSE_RANK_ ||
        !CanRunOnBatches(most) || AnyNode(most, [](Node* node) {
          return IsA(node, Param) && castNode(Param, node)->paramkind != PARAM_EXTERN;
        })) {
      continue;
    }
    if (TypeOf(most) == INT8OID) return most;
    if (TypeOf(most) == INT4OID) return MakeCall(F_INT8_INT4, {most});
  }
  return nullptr;
}

}  // namespace

Conversion ConvertWindow(Plan* plan, const PlanPlace& place) {
  const WindowAgg* node = castNode(WindowAgg, plan);
  // PostgreSQL may have dropped these from the query above, since its node stops at them.
  List* stops = node->topWindow
                    ? pg::Entry([&] { return InTermsOf(node->runCondition, plan->targetlist); })
                    : NIL;
  List* quals = list_concat_copy(stops, plan->qual);
  const List* leaves = LeavesIn(list_concat_copy(plan->targetlist, quals), false);
  for (Node* leaf : Each<Node*>(leaves)) {
    if (const char* obstacle =
            IsA(leaf, WindowFunc) ? ObstacleToCall(castNode(WindowFunc, leaf)) : nullptr)
      return {.obstacle = obstacle};
  }
  // The top window of a stack relies on this one to make the results past its condition NULL.
  List* targets = plan->targetlist;
  if (!node->topWindow && node->runCondition != NIL) {
    Expr* holds = make_ands_explicit(
        pg::Entry([&] { return InTermsOf(node->runCondition, plan->targetlist); }));
    targets = reinterpret_cast<List*>(ReplaceNodes(targets, [&](Node* call) -> const void* {
      return IsA(call, WindowFunc) ? MakeChoice(holds, AsExpr(call)) : nullptr;
    }));
  }
  for (List** expressions : {&targets, &quals}) {
    *expressions = reinterpret_cast<List*>(ReplaceNodes(*expressions, [](Node* call) {
      return IsA(call, WindowFunc) ? WithLateArguments(castNode(WindowFunc, call)) : nullptr;
    }));
  }
  EnginePlan window;
  window.step = EngineStep::kWindow;
  AddWindowKeys(plan->lefttree, node->partNumCols, node->partColIdx, node->partOperators,
                node->partCollations, window);
  window.cluster_keys = node->partNumCols;
  AddWindowKeys(plan->lefttree, node->ordNumCols, node->ordColIdx, node->ordOperators,
                node->ordCollations, window);
  if (const char* obstacle = DescribeFrame(node, window)) return {.obstacle = obstacle};

  Bitmapset* partition = PlacesOf(node->partColIdx, node->partNumCols);
  OrderNeed need = NeedOfPartitions(plan, partition, place.need);
  // Without an order of its own, a window goes by that of its subquery.
  const bool sees_order =
      node->frameOptions != FRAMEOPTION_DEFAULTS || AnyNode(leaves, [](Node* leaf) {
        return IsA(leaf, WindowFunc) && !castNode(WindowFunc, leaf)->winagg;
      });
  if (window.keys == NIL && !sees_order && place.need.kind == OrderNeed::kNone)
    need = {OrderNeed::kNone};
  Expr* most = MostRowsOfPartition(stops, leaves);
  if (most != nullptr &&
      SortsOnlyBy(plan->lefttree,
                  bms_union(partition, PlacesOf(node->ordColIdx, node->ordNumCols)))) {
    need = {need.kind, need.columns, ListOf({most}), partition, true};
  }
  PlanPlace below = place.Below(need);
  below.is_rechecked = false;
  return {
      MakeEngineNode({plan, window, targets, quals, ConvertPlan(plan->lefttree, below)}, place)};
}

Plan* ConvertFirstRows(Unique* unique, const PlanPlace& place) {
  Plan* plan = &unique->plan;
  EnginePlan window;
  window.step = EngineStep::kWindow;
  window.frame_options = FRAMEOPTION_DEFAULTS;
  AddWindowKeys(plan->lefttree, unique->numCols, unique->uniqColIdx, unique->uniqOperators,
                unique->uniqCollations, window);
  window.cluster_keys = unique->numCols;
  WindowFunc* number = makeNode(WindowFunc);
  number->winfnoid = F_ROW_NUMBER;
  number->wintype = INT8OID;

  Bitmapset* partition = PlacesOf(unique->uniqColIdx, unique->numCols);
  OrderNeed need = NeedOfPartitions(plan, partition, place.need);
  if (IsA(plan->lefttree, Sort))
    need = {need.kind, need.columns, ListOf({MakeValue(INT8OID, Int64GetDatum(1))}), partition};
  List* is_first =
      ListOf({MakeComparison(AsExpr(number), BTEqualStrategyNumber, Int64GetDatum(1))});
  return MakeEngineNode(
      {plan, window, plan->targetlist, is_first, ConvertPlan(plan->lefttree, place.Below(need))},
      place);
}

}  // namespace columnar
