#include "views/definition/added_aggregates.h"

#include <string_view>

#include "pg/nodes.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/aggregates/sketch_states.h"

namespace columnar::views {
namespace {

constexpr std::string_view kAdded = "added ";

// The number of the addition that `node` counts the rows since, or 0.
int AdditionCountedBy(const Node* node) {
  if (!IsA(node, Aggref) || castNode(Aggref, AsNode(node))->aggfnoid != F_COUNT_ANY) return 0;
  Expr* argument = linitial_node(TargetEntry, castNode(Aggref, AsNode(node))->args)->expr;
  if (!IsA(argument, Const) || TypeOf(argument) != TEXTOID ||
      castNode(Const, argument)->constisnull)
    return 0;
  const char* label = TextDatumGetCString(castNode(Const, argument)->constvalue);
  return std::string_view(label).starts_with(kAdded)
             ? static_cast<int16>(strtol(label + kAdded.size(), nullptr, 10))
             : 0;
}

int AdditionGuardedBy(Node* node) {
  if (!IsA(node, CaseExpr)) return 0;
  const Expr* test = linitial_node(CaseWhen, castNode(CaseExpr, node)->args)->expr;
  return is_opclause(test) ? AdditionCountedBy(get_leftop(test)) : 0;
}

Expr* Guard(const Aggref* aggregate, int addition) {
  Const* label = castNode(
      Const, MakeValue(TEXTOID, CStringGetTextDatum(psprintf("%s%d", kAdded.data(), addition))));
  label->constcollid = DEFAULT_COLLATION_OID;
  Aggref* count = MakeAggregate(F_COUNT_ANY, INT8OID, ListOf({label}));
  count->inputcollid = DEFAULT_COLLATION_OID;
  Expr* is_known =
      make_opclause(lookup_type_cache(INT8OID, TYPECACHE_EQ_OPR)->eq_opr, BOOLOID, false,
                    AsExpr(count), AsExpr(MakeRowCount()), InvalidOid, InvalidOid);
  set_opfuncid(castNode(OpExpr, is_known));
  return MakeChoice(is_known, AsExpr(aggregate));
}

// A DISTINCT aggregate has no parts, and stands for its keys.
List* IngredientsOf(const Aggref* aggregate) {
  List* parts = SplitAggregate(aggregate);
  return parts != NIL ? parts : ListOf({aggregate});
}

// Since which addition the states have had each ingredient.
struct Ages {
  List* ingredients = ListOf({MakeRowCount()});
  List* additions = lappend_int(NIL, 0);
  int latest = 0;

  void Note(const void* expression, int addition) {
    ReplaceNodes(expression, [&](Node* node) -> Node* {
      if (const int guard = AdditionGuardedBy(node); guard > addition) {
        latest = std::max(latest, guard);
        Note(linitial_node(CaseWhen, castNode(CaseExpr, node)->args)->result, guard);
        return node;
      }
      if (!IsA(node, Aggref)) return nullptr;
      for (Node* ingredient : Each<Node*>(IngredientsOf(castNode(Aggref, node)))) {
        const int known = PositionOf(ingredients, ingredient);
        if (known >= 0) {
          int& since = lfirst_int(list_nth_cell(additions, known));
          since = std::min(since, addition);
        } else {
          ingredients = lappend(ingredients, ingredient);
          additions = lappend_int(additions, addition);
        }
      }
      return node;
    });
  }

  int Of(const Aggref* aggregate, const ContinuousView& old) const {
    int addition = 0;
    for (Node* ingredient : Each<Node*>(IngredientsOf(aggregate))) {
      const int source = FindSourcePart(old, castNode(Aggref, ingredient));
      const int known =
          PositionOf(ingredients, source >= 0 ? list_nth(old.layout.parts, source) : ingredient);
      addition = std::max(addition, known >= 0 ? list_nth_int(additions, known) : latest + 1);
    }
    return addition;
  }
};

}  // namespace

int FindSourcePart(const ContinuousView& old, const Aggref* wanted) {
  int found = PositionOf(old.layout.parts, wanted);
  for (int i = 0; found < 0 && i < list_length(old.layout.parts); ++i) {
    const auto* part = list_nth_node(Aggref, old.layout.parts, i);
    if (equal(part->aggfilter, wanted->aggfilter) && ConvertSketch(wanted, part) != nullptr)
      found = i;
  }
  return found;
}

Node* WithoutGuards(const void* expression) {
  return ReplaceNodes(expression, [](Node* node) {
    return AdditionGuardedBy(node) != 0
               ? WithoutGuards(linitial_node(CaseWhen, castNode(CaseExpr, node)->args)->result)
               : nullptr;
  });
}

void GuardAddedAggregates(Query* definition, const ContinuousView& old) {
  Ages ages;
  ages.Note(ListOf({old.query->targetList, old.query->havingQual}), 0);
  const auto guard = [&](Node* node) -> const void* {
    if (!IsA(node, Aggref)) return nullptr;
    const int addition = ages.Of(castNode(Aggref, node), old);
    return addition == 0 ? AsExpr(node) : Guard(castNode(Aggref, node), addition);
  };
  // The view's own definition may have been copied, guards and all.
  definition->targetList =
      castNode(List, ReplaceNodes(WithoutGuards(definition->targetList), guard));
  definition->havingQual = ReplaceNodes(WithoutGuards(definition->havingQual), guard);
}

}  // namespace columnar::views
