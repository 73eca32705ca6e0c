#include "executor/engine/collection_rules.h"

#include "engine/aggregates/collections.h"
#include "executor/engine/key_types.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// `make` turns a CollectionSpec into the function.
template <typename Make>
Expr* LowerCollection(const AggregateUse& use, AggregateCalls& calls, const std::string& what,
                      Oid type, Make&& make) {
  AggregateCall call;
  CollectionSpec spec;
  const auto place_of = [&](Expr* value, KeyForm form) {
    const InputId input = calls.Argument(use, value, form);
    const size_t place = std::ranges::find(call.arguments, input) - call.arguments.begin();
    if (place == call.arguments.size()) {
      call.arguments.push_back(input);
      spec.kinds.push_back(KindOfNormalKey(form, ColumnTypeOf(value).kind));
    }
    return place;
  };
  place_of(use.argument(), KeyForm::kAsItIs);
  std::string name;
  for (int i = 0; i < list_length(use.sort_keys); ++i) {
    Expr* key = ExprAt(use.sort_keys, i);
    const SortGroupClause* clause = list_nth_node(SortGroupClause, use.sort_clauses, i);
    const Oid collation = pg::Call([&] { return exprCollation(AsNode(key)); });
    KeyOrder order = OrderOfKey(key, clause->sortop, clause->nulls_first, collation);
    order.key.input = place_of(key, order.form);
    name += Format("%u %u %d %u, ", order.key.input, clause->sortop, clause->nulls_first ? 1 : 0,
                   collation);
    spec.order.push_back(std::move(order.key));
  }
  call.function = make(std::move(spec));
  return calls.Result(use, name + what, std::move(call), 0, type);
}

}  // namespace

Expr* LowerJoinedStrings(const AggregateUse& use, AggregateCalls& calls) {
  const NullableDatum given = calls.compiler().Evaluate(use.argument(1));
  const std::string separator(given.isnull ? "" : VarlenaBytes(given.value));
  return LowerCollection(use, calls, "joined by " + separator, use.type, [&](CollectionSpec spec) {
    return MakeJoinedStrings(std::move(spec), separator);
  });
}

const char* ObstacleToJoinedStrings(const AggregateUse& use) {
  const Expr* separator = WithoutRelabel(use.argument(1));
  return IsA(separator, Const) || IsA(separator, Param) ? nullptr : "a separator is computed";
}

Expr* LowerArrayOfValues(const AggregateUse& use, AggregateCalls& calls) {
  const ElementType element = ElementTypeOf(pg::Call([&] { return TypeOf(use.argument()); }));
  return LowerCollection(
      use, calls, Format("array of %u", element.id),
      pg::Call([&] { return get_array_type(element.id); }),
      [&](CollectionSpec spec) { return MakeArrayOfValues(std::move(spec), element); });
}

Expr* LowerJsonbOfValues(const AggregateUse& use, AggregateCalls& calls) {
  Expr* array = LowerArrayOfValues(use, calls);
  return pg::Call([&] { return MakeCall(F_TO_JSONB, {array}); });
}

const char* ObstacleToArrayOfValues(const AggregateUse& use) {
  const Oid type = TypeOf(use.argument());
  return OidIsValid(get_array_type(type)) && get_typlen(type) != -2 && !type_is_array_domain(type)
             ? nullptr
             : psprintf("the engine makes no array of type %s", format_type_be(type));
}

}  // namespace columnar
