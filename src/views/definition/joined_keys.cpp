#include "views/definition/joined_keys.h"

#include "views/definition/origin.h"
#include "views/definition/program.h"

namespace columnar::views {
namespace {

int CountUses(Query* query, Oid relation) {
  int count = 0;
  ForEachQuery(query, [&](const Query* level) {
    for (auto* entry : Each<RangeTblEntry*>(level->rtable))
      count += entry->rtekind == RTE_RELATION && entry->relid == relation;
  });
  return count;
}

// Null unless it is a column of a table that the view reads once.
const Var* TableColumnOf(const ContinuousView& view, const Query* level, const void* expression) {
  Node* value = WriteOutColumns(level, expression);
  while (IsA(value, RelabelType)) value = AsNode(castNode(RelabelType, value)->arg);
  const bool is_column =
      IsA(value, Var) && CountUses(view.query, RelationOfColumn(castNode(Var, value))) == 1;
  return is_column ? castNode(Var, value) : nullptr;
}

// The position of the mark key that `column` is, or -1.
int MarkKeyOf(const ContinuousView& view, const Var* column) {
  for (int i = 0; i < list_length(view.program->mark_keys); ++i) {
    const Expr* key = AsExpr(list_nth(view.layout.keys, list_nth_int(view.program->mark_keys, i)));
    const Var* own = TableColumnOf(view, view.query, key);
    if (own != nullptr && RelationOfColumn(own) == RelationOfColumn(column) &&
        own->varattno == column->varattno &&
        getBaseType(TypeOf(key)) == getBaseType(column->vartype)) {
      return i;
    }
  }
  return -1;
}

// From a condition `joined.column = key` among `conditions`.
std::optional<JoinedKey> FindEquatedKey(const ContinuousView& view, const Query* level,
                                        Node* conditions, Oid joined) {
  for (Expr* condition : Each<Expr*>(make_ands_implicit(AsExpr(conditions)))) {
    if (!is_opclause(condition) || get_rightop(condition) == nullptr) continue;
    const Var* own = TableColumnOf(view, level, get_leftop(condition));
    const Var* other = TableColumnOf(view, level, get_rightop(condition));
    if (own == nullptr || other == nullptr) continue;
    if (RelationOfColumn(own) != joined) std::swap(own, other);
    const Oid type = getBaseType(other->vartype);
    const int key = MarkKeyOf(view, other);
    const OpExpr* equality = castNode(OpExpr, condition);
    if (RelationOfColumn(own) == joined && RelationOfColumn(other) != joined && key >= 0 &&
        getBaseType(own->vartype) == type &&
        equality->opno == lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr &&
        equality->inputcollid == other->varcollid) {
      return JoinedKey{own->varattno, key, false};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<JoinedKey> FindJoinedKey(const ContinuousView& view, Oid joined) {
  if (!view.sources.is_linear || CountUses(view.query, joined) != 1) return std::nullopt;
  // Only on the way to the driver is each row of the result made of single rows of the tables.
  bool is_on_way = false;
  bool has_outer_join = false;
  for (const Query* level = view.query; level != nullptr;) {
    const bool was_on_way = is_on_way;
    for (auto* entry : Each<RangeTblEntry*>(level->rtable)) {
      is_on_way |= entry->rtekind == RTE_RELATION && entry->relid == joined;
      has_outer_join |= entry->rtekind == RTE_JOIN && entry->jointype != JOIN_INNER;
    }
    if (is_on_way && !was_on_way) {
      if (auto key = FindEquatedKey(view, level, level->jointree->quals, joined)) return key;
    }
    Node* item = AsNode(linitial(level->jointree->fromlist));
    for (; IsA(item, JoinExpr); item = castNode(JoinExpr, item)->larg) {
      const JoinExpr* join = castNode(JoinExpr, item);
      if (!IsA(join->rarg, RangeTblRef) ||
          rt_fetch(castNode(RangeTblRef, join->rarg)->rtindex, level->rtable)->relid != joined)
        continue;
      if (auto key = FindEquatedKey(view, level, join->quals, joined)) return key;
    }
    level = rt_fetch(castNode(RangeTblRef, item)->rtindex, level->rtable)->subquery;
  }
  for (int i = 0; is_on_way && i < list_length(view.program->mark_keys); ++i) {
    const Var* key = TableColumnOf(
        view, view.query, list_nth(view.layout.keys, list_nth_int(view.program->mark_keys, i)));
    if (key != nullptr && RelationOfColumn(key) == joined && MarkKeyOf(view, key) == i)
      return JoinedKey{key->varattno, i, has_outer_join};
  }
  return std::nullopt;
}

}  // namespace columnar::views
