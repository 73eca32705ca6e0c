#include "engine/operators/on_host.h"
#include "executor/engine/aggregate_calls.h"
#include "executor/engine/engine_node.h"
#include "executor/engine/key_types.h"
#include "executor/engine/tree_builder.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// Says what each leaf of a grouping node is, in the columns of its operator.
class GroupLeaves {
 public:
  GroupLeaves(const EnginePlan& plan, WantedColumns& inputs, Compiler& compiler)
      : plan_(plan), inputs_(inputs), calls_(inputs, compiler) {
    for (Var* key : Each<Var*>(plan.keys)) {
      const KeyForm form = pg::Call([&] {
        return EqualityFormOf(key->vartype, InvalidOid, key->varcollid).value_or(KeyForm::kAsItIs);
      });
      keys_.push_back(inputs.Add(AsExpr(key), form));
    }
  }

  List* Restate(List* expressions, GroupingSpec& spec) {
    List* leaves = pg::Call([&] { return LeavesIn(expressions, false); });
    List* lowered = NIL;
    for (Node* leaf : Each<Node*>(leaves)) {
      Expr* value = IsA(leaf, Var) ? OfColumn(castNode(Var, leaf))
                    : IsA(leaf, Aggref)
                        ? calls_.Lower(leaf)
                        : pg::Call([&] { return OfGrouping(castNode(GroupingFunc, leaf)); });
      lowered = pg::Call([&] { return lappend(lowered, value); });
    }
    spec.keys = keys_;
    spec.calls = calls_.Finish(keys_.size() + 1);
    return ReplaceLeaves(expressions, leaves, lowered);
  }

 private:
  int PlaceOfKey(int attribute) const {
    for (int place = 0; place < list_length(plan_.keys); ++place) {
      if (list_nth_node(Var, plan_.keys, place)->varattno == attribute) return place;
    }
    return -1;
  }

  Expr* OfColumn(Var* column) {
    const int place = PlaceOfKey(column->varattno);
    if (place >= 0 && inputs_.form(keys_[place]) == KeyForm::kAsItIs) {
      return pg::Call([&] { return AsExpr(ColumnVariable(place, column)); });
    }
    AggregateCall call;
    call.function = MakeAnyValue(ColumnTypeOf(column->vartype).kind);
    call.arguments = {inputs_.Add(AsExpr(column))};
    Expr* spelled = calls_.Result({.collation = column->varcollid}, "any value", std::move(call), 0,
                                  column->vartype);
    if (place < 0 || list_length(plan_.sets) == 1) return spelled;
    return pg::Call([&] {
      const Oid key_type =
          IsBytes(ColumnType::Of(column->vartype, 0, get_typbyval(column->vartype)).kind) ? BYTEAOID
                                                                                          : INT8OID;
      return MakeSharingChoice(MakeNullTest(AsExpr(ColumnVariable(place, key_type)), IS_NOT_NULL),
                               spelled, nullptr);
    });
  }

  // Looks the set's number up in an array. Jumps.
  Expr* OfGrouping(const GroupingFunc* call) const {
    Datum* bits = Allocate<Datum>(list_length(plan_.sets));
    int count = 0;
    for (const List* set : Each<List*>(plan_.sets)) {
      int value = 0;
      // Without grouping sets it names no column, and is zero.
      for (const int attribute : Each<int>(call->cols))
        value = value * 2 + (list_member_int(set, PlaceOfKey(attribute)) ? 0 : 1);
      bits[count++] = Int32GetDatum(value);
    }
    int first = 0;
    ArrayType* array = construct_md_array(bits, nullptr, 1, &count, &first, INT4OID, sizeof(int32),
                                          true, TYPALIGN_INT);
    SubscriptingRef* element = makeNode(SubscriptingRef);
    element->refcontainertype = INT4ARRAYOID;
    element->refelemtype = element->refrestype = INT4OID;
    element->reftypmod = -1;
    element->refupperindexpr = ListOf({ColumnVariable(keys_.size(), INT4OID)});
    element->refexpr = MakeValue(INT4ARRAYOID, PointerGetDatum(array));
    return AsExpr(element);
  }

  const EnginePlan& plan_;
  WantedColumns& inputs_;
  AggregateCalls calls_;
  std::vector<InputId> keys_;
};

}  // namespace

Built BuildGroupStep(TreeBuilder& builder, PlanState* node, const EnginePlan& plan,
                     List* expressions) {
  WantedColumns inputs;
  GroupingSpec spec;
  List* restated = GroupLeaves(plan, inputs, builder.compiler()).Restate(expressions, spec);
  for (const List* set : Each<List*>(plan.sets)) {
    std::vector<size_t>& places = spec.sets.emplace_back();
    for (const int place : Each<int>(set)) places.push_back(place);
  }
  spec.expected_groups = plan.expected_groups;
  spec.expected_rows = outerPlan(node->plan)->plan_rows;
  const bool needs_host = std::ranges::any_of(
      spec.calls, [](const AggregateCall& call) { return call.function->needs_host(); });
  OperatorPtr root = MakeGrouping(needs_host ? builder.solo_context() : builder.context(),
                                  EngineStateOf(node)->usage,
                                  builder.Build(outerPlanState(node), inputs), std::move(spec));
  return {needs_host ? MakeOnHost(std::move(root)) : std::move(root), restated};
}

}  // namespace columnar
