#include "executor/engine/steps/window.h"

#include "engine/operators/on_host.h"
#include "engine/operators/window.h"
#include "executor/engine/aggregate_calls.h"
#include "executor/engine/engine_node.h"
#include "executor/engine/key_types.h"
#include "executor/engine/tree_builder.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// Only equality matters, which is often cheaper than order.
OrderKey WindowKey(Expr* key, const SortGroupClause* clause, WantedColumns& inputs) {
  const Oid collation = pg::Call([&] { return exprCollation(AsNode(key)); });
  const std::optional<KeyForm> form =
      pg::Call([&] { return EqualityFormOf(TypeOf(key), clause->eqop, collation); });
  KeyOrder order = form ? KeyOrder{*form, {}} : OrderOfKey(key, clause->sortop, false, collation);
  order.key.input = inputs.Add(key, order.form);
  return order.key;
}

class FrameReader {
 public:
  FrameReader(const EnginePlan& plan, WantedColumns& inputs, Compiler& compiler)
      : plan_(plan), inputs_(inputs), compiler_(compiler) {}

  FrameSpec Read() {
    using Kind = FrameBound::Kind;
    using Exclusion = FrameSpec::Exclusion;
    FrameSpec frame;
    frame.mode = Has(FRAMEOPTION_ROWS)     ? FrameSpec::Mode::kRows
                 : Has(FRAMEOPTION_GROUPS) ? FrameSpec::Mode::kGroups
                                           : FrameSpec::Mode::kRange;
    frame.exclusion = Has(FRAMEOPTION_EXCLUDE_CURRENT_ROW) ? Exclusion::kCurrentRow
                      : Has(FRAMEOPTION_EXCLUDE_GROUP)     ? Exclusion::kGroup
                      : Has(FRAMEOPTION_EXCLUDE_TIES)      ? Exclusion::kTies
                                                           : Exclusion::kNone;
    frame.start.kind = Has(FRAMEOPTION_START_CURRENT_ROW)        ? Kind::kCurrentRow
                       : Has(FRAMEOPTION_START_OFFSET_PRECEDING) ? Kind::kPreceding
                       : Has(FRAMEOPTION_START_OFFSET_FOLLOWING) ? Kind::kFollowing
                                                                 : Kind::kUnbounded;
    frame.end.kind = Has(FRAMEOPTION_END_CURRENT_ROW)        ? Kind::kCurrentRow
                     : Has(FRAMEOPTION_END_OFFSET_PRECEDING) ? Kind::kPreceding
                     : Has(FRAMEOPTION_END_OFFSET_FOLLOWING) ? Kind::kFollowing
                                                             : Kind::kUnbounded;
    if (frame.start.has_offset()) ReadOffset(0, frame, frame.start);
    if (frame.end.has_offset()) ReadOffset(1, frame, frame.end);
    return frame;
  }

 private:
  bool Has(int option) const { return (plan_.frame_options & option) != 0; }

  void ReadOffset(int side, FrameSpec& frame, FrameBound& bound) {
    const char* name = side == 0 ? "starting" : "ending";
    const Column offset = compiler_.EvaluateToColumn(ExprAt(plan_.frame_offsets, side));
    if (offset.IsNull(0))
      throw Error(ERRCODE_NULL_VALUE_NOT_ALLOWED, Format("frame %s offset must not be null", name));
    if (IsFloat(offset.kind)) bound.float_offset = offset.FloatAt(0);
    if (offset.kind == ValueKind::kInteger) bound.offset = offset.IntegerAt(0);
    if (frame.mode != FrameSpec::Mode::kRange) {
      if (bound.offset >= 0) return;
      throw Error(ERRCODE_INVALID_PRECEDING_OR_FOLLOWING_SIZE,
                  Format("frame %s offset must not be negative", name));
    }
    // The planner has seen to it that the offset is valid. The pair is the key and the moved key.
    const auto* moved = static_cast<List*>(list_nth(plan_.moved_keys, side));
    Expr* key = moved != NIL ? ExprAt(moved, 0) : static_cast<Expr*>(llast(plan_.keys));
    const KeyForm form = moved != NIL && IsBytes(ColumnTypeOf(key).kind) ? pg::Call([&] {
      return EqualityFormOf(TypeOf(key), InvalidOid, InvalidOid).value_or(KeyForm::kAsItIs);
    })
                                                                         : KeyForm::kAsItIs;
    frame.range_key = {inputs_.Add(key, form), plan_.range_descends, plan_.range_has_nulls_first,
                       nullptr};
    if (moved != NIL) bound.moved_key = inputs_.Add(ExprAt(moved, 1), form);
  }

  const EnginePlan& plan_;
  WantedColumns& inputs_;
  Compiler& compiler_;
};

WindowCall PlainCall(const WindowFunc* function, WindowCall::Function kind, WantedColumns& inputs) {
  WindowCall call;
  call.function = kind;
  for (Expr* argument : Each<Expr*>(function->args)) call.arguments.push_back(inputs.Add(argument));
  if (call.arguments.size() > 1 && IsA(lsecond(function->args), Const)) {
    const Const* offset = lsecond_node(Const, function->args);
    if (!offset->constisnull) call.constant_offset = DatumGetInt32(offset->constvalue);
  }
  return call;
}

}  // namespace

std::optional<WindowCall::Function> WindowFunctionOf(Oid function) {
  using Function = WindowCall::Function;
  switch (function) {
    case F_ROW_NUMBER:
      return Function::kRowNumber;
    case F_RANK_:
      return Function::kRank;
    case F_DENSE_RANK_:
      return Function::kDenseRank;
    case F_PERCENT_RANK_:
      return Function::kPercentRank;
    case F_CUME_DIST_:
      return Function::kCumulativeDistribution;
    case F_NTILE:
      return Function::kTile;
    case F_LAG_ANYELEMENT:
    case F_LAG_ANYELEMENT_INT4:
    case F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
      return Function::kLag;
    case F_LEAD_ANYELEMENT:
    case F_LEAD_ANYELEMENT_INT4:
    case F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
      return Function::kLead;
    case F_FIRST_VALUE:
      return Function::kFirstValue;
    case F_LAST_VALUE:
      return Function::kLastValue;
    case F_NTH_VALUE:
      return Function::kNthValue;
    default:
      return std::nullopt;
  }
}

Built BuildWindowStep(TreeBuilder& builder, PlanState* node, const EnginePlan& plan,
                      List* expressions) {
  WantedColumns inputs;
  WindowSpec spec;
  for (int place = 0; place < list_length(plan.keys); ++place) {
    (place < plan.cluster_keys ? spec.partition_keys : spec.order_keys)
        .push_back(WindowKey(ExprAt(plan.keys, place),
                             list_nth_node(SortGroupClause, plan.clauses, place), inputs));
  }
  spec.frame = FrameReader(plan, inputs, builder.compiler()).Read();

  AggregateCalls aggregates(inputs, builder.compiler());
  List* leaves = pg::Call([&] { return LeavesIn(expressions, true); });
  List* lowered = NIL;
  std::vector<Var*> results;
  for (Node* leaf : Each<Node*>(leaves)) {
    Expr* value = nullptr;
    if (!IsA(leaf, WindowFunc)) {
      const InputId input = inputs.Add(AsExpr(leaf));
      value = pg::Call([&] { return AsExpr(ColumnVariable(input, leaf)); });
    } else if (const auto kind = WindowFunctionOf(castNode(WindowFunc, leaf)->winfnoid)) {
      spec.calls.push_back(PlainCall(castNode(WindowFunc, leaf), *kind, inputs));
      value = AsExpr(results.emplace_back(pg::Call([&] { return ColumnVariable(0, leaf); })));
    } else {
      value = aggregates.Lower(leaf);
    }
    lowered = pg::Call([&] { return lappend(lowered, value); });
  }
  for (size_t i = 0; i < results.size(); ++i)
    results[i]->varattno = static_cast<AttrNumber>(inputs.size() + i + 1);
  bool needs_host = false;
  for (AggregateCall& call : aggregates.Finish(inputs.size() + results.size())) {
    needs_host |= call.function->needs_host();
    spec.calls.push_back({WindowCall::Function::kAggregate, std::move(call.arguments), std::nullopt,
                          std::move(call.function), call.filter});
  }
  OperatorPtr root = MakeWindow(needs_host ? builder.solo_context() : builder.context(),
                                EngineStateOf(node)->usage,
                                builder.Build(outerPlanState(node), inputs), std::move(spec));
  return {needs_host ? MakeOnHost(std::move(root)) : std::move(root),
          ReplaceLeaves(expressions, leaves, lowered)};
}

}  // namespace columnar
