#include "rewrite/view_match.h"

#include "pg/nodes.h"
#include "rewrite/bucket_coverage.h"
#include "rewrite/derived_parts.h"
#include "rewrite/time_range.h"
#include "rewrite/verdicts.h"

namespace columnar::rewrite {
namespace {

const ViewTerm* FindTerm(const List* terms, const void* expression) {
  for (const ViewTerm* term : Each<ViewTerm*>(terms)) {
    if (!term->depends_on_formats && equal(term->expression, expression)) return term;
  }
  return nullptr;
}

Expr* WithoutRelabel(Expr* expression) {
  return IsA(expression, RelabelType) ? castNode(RelabelType, expression)->arg : expression;
}

// Whether an operator gives the same result for all values that GROUP BY takes for equal.
bool AgreesWithGrouping(Oid comparison, Oid collation, const Expr* key) {
  const Oid family =
      lookup_type_cache(getBaseType(exprType(AsNode(key))), TYPECACHE_BTREE_OPFAMILY)->btree_opf;
  return collation == exprCollation(AsNode(key)) &&
         (op_in_opfamily(comparison, family) || op_in_opfamily(get_negator(comparison), family));
}

// One attempt, with one of the view's buckets or none as the axis. After a step has failed the
// match may list more keys than are needed, which costs time but never changes the answer.
class Matcher {
 public:
  Matcher(ViewMatch* match, Mismatch* mismatch)
      : match_(*match), mismatch_(*mismatch), query_(*match->query), shape_(*match->shape) {}

  bool Match() {
    UsePart(static_cast<const ViewTerm*>(linitial(shape_.parts)));
    if (!MatchGroups() || !MatchAggregates() || !MatchQueryFilters() || !MatchViewFilters()) {
      return false;
    }
    if (TimeColumnsOf(match_) == NIL && match_.time_filters == NIL) match_.axis = nullptr;
    if (match_.axis != nullptr && match_.axis->is_mutable &&
        contain_mutable_functions(AsNode(match_.axis->bucket.source))) {
      NoteSettings(match_.axis);
    }
    if (unsettled_ == nullptr) return true;
    match_.needs_zone = true;
    return session_timezone == match_.view->time_zone ||
           Fail("the view computes %s in another time zone", unsettled_);
  }

 private:
  bool Fail(const char* words, const void* culprit) {
    mismatch_ = {words, culprit};
    return false;
  }

  void NoteSettings(const ViewTerm* term) {
    if (term->is_mutable) unsettled_ = term->expression;
  }

  void UseKey(const ViewTerm* key) {
    NoteSettings(key);
    match_.keys = list_append_unique_ptr(match_.keys, const_cast<ViewTerm*>(key));
  }

  void UsePart(const ViewTerm* part) {
    NoteSettings(part);
    match_.parts = list_append_unique_ptr(match_.parts, const_cast<ViewTerm*>(part));
  }

  bool UseBucket(const Node* node) {
    if (match_.axis == nullptr) return false;
    for (Bucket* bucket : Each<Bucket*>(query_.buckets)) {
      if (equal(bucket->expression, node) && equal(bucket->source, match_.axis->bucket.source)) {
        match_.buckets = list_append_unique_ptr(match_.buckets, bucket);
        return true;
      }
    }
    return false;
  }

  bool UseCut(Node* node) {
    TimeBound cut = {};
    if (match_.axis == nullptr ||
        !RecognizeTimeBound(AsExpr(node), match_.axis->bucket.source, &cut) ||
        AnyNode(cut.value, [](Node* inner) { return IsA(inner, CaseTestExpr); })) {
      return false;
    }
    if (!list_member(TimeColumnsOf(match_), node))
      match_.cuts = lappend(match_.cuts, PallocCopy(cut));
    return true;
  }

  // For the places that cannot tell equal values apart.
  bool UseLooseKey(const Expr* expression) {
    const ViewTerm* key = FindTerm(shape_.keys, expression);
    if (key == nullptr || !key->is_loose) return false;
    UseKey(key);
    return true;
  }

  bool IsLooseComparison(Oid comparison, Oid collation, const List* arguments) {
    if (list_length(arguments) != 2) return false;
    for (const int side : {0, 1}) {
      Expr* key = WithoutRelabel(AsExpr(list_nth(arguments, side)));
      const ViewTerm* term = FindTerm(shape_.keys, key);
      if (term != nullptr && term->is_loose &&
          !contain_var_clause(AsNode(list_nth(arguments, 1 - side))) &&
          AgreesWithGrouping(comparison, collation, key)) {
        return UseLooseKey(key);
      }
    }
    return false;
  }

  bool IsLooseTest(Node* node) {
    if (IsA(node, OpExpr)) {
      const OpExpr* test = castNode(OpExpr, node);
      return IsLooseComparison(test->opno, test->inputcollid, test->args);
    }
    if (IsA(node, ScalarArrayOpExpr)) {
      const ScalarArrayOpExpr* test = castNode(ScalarArrayOpExpr, node);
      return IsLooseComparison(test->opno, test->inputcollid, test->args);
    }
    return IsA(node, NullTest) && UseLooseKey(castNode(NullTest, node)->arg);
  }

  static bool NeedsMoreThanKeys(Node* node, void* context) {
    if (node == nullptr || IsA(node, Const)) return false;
    auto* self = static_cast<Matcher*>(context);
    const ViewTerm* key = FindTerm(self->shape_.keys, node);
    // A key that depends on the time zone is better derived, which works in any.
    if ((key == nullptr || key->is_mutable) && self->UseBucket(node)) return false;
    if (key == nullptr && self->UseCut(node)) return false;
    if (key != nullptr && !key->is_loose) {
      self->UseKey(key);
      return false;
    }
    if (key != nullptr) {
      return !self->Fail("the query tells apart values of %s that the view groups together", node);
    }
    if (IsA(node, Var)) return !self->Fail("the view does not group by %s", node);
    return !self->IsLooseTest(node) && WalkExpression(node, NeedsMoreThanKeys, context);
  }

  bool FollowsFromKeys(const void* expression) {
    return !NeedsMoreThanKeys(AsNode(expression), this);
  }

  bool MatchGroups() {
    for (int i = 0; i < list_length(query_.groups); ++i) {
      const Expr* group = AsExpr(list_nth(query_.groups, i));
      if (FollowsFromKeys(group)) continue;
      const Oid equality = list_nth_node(SortGroupClause, query_.group_clauses, i)->eqop;
      if (!UseLooseKey(group) || equality != MakeGroupClause(group)->eqop) return false;
    }
    return true;
  }

  bool FindStoredPart(const Aggref* part, PartRecipe* recipe) const {
    recipe->stored = FindTerm(shape_.parts, part);
    if (recipe->stored != nullptr) return true;
    for (const ViewTerm* term : Each<ViewTerm*>(shape_.parts)) {
      if (term->depends_on_formats) continue;
      const Aggref* stored = castNode(Aggref, term->expression);
      const ViewTerm* least = FindLeastPart(part, stored);
      recipe->conversion = DerivePart(
          part, stored, least != nullptr ? castNode(Aggref, least->expression) : nullptr);
      if (recipe->conversion == nullptr) continue;
      recipe->stored = term;
      recipe->least = least;
      return true;
    }
    return false;
  }

  const ViewTerm* FindLeastPart(const Aggref* part, const Aggref* stored) const {
    for (const ViewTerm* term : Each<ViewTerm*>(shape_.parts)) {
      if (TellsDecimals(part, stored, castNode(Aggref, term->expression))) return term;
    }
    return nullptr;
  }

  bool MatchPart(Aggref* part, PartRecipe* recipe) {
    *recipe = {part, nullptr, nullptr, nullptr, nullptr, nullptr};
    if (FindStoredPart(part, recipe)) return true;
    if (!FollowsFromKeys(part->aggfilter)) return false;
    Aggref unfiltered = *part;
    unfiltered.aggfilter = nullptr;
    recipe->filter = part->aggfilter;
    if (recipe->filter != nullptr && FindStoredPart(&unfiltered, recipe)) return true;

    // Over keys, a count or a sum follows from the number of rows.
    const Oid function = part->aggfnoid;
    const bool is_sum = function == F_SUM_INT2 || function == F_SUM_INT4 ||
                        function == F_SUM_INT8 || function == F_SUM_NUMERIC ||
                        function == F_SUM_FLOAT8;
    if (!is_sum && function != F_COUNT_ANY) return false;
    Expr* value = linitial_node(TargetEntry, part->args)->expr;
    Expr* needed = is_sum ? value : MakeNullTest(value, IS_NOT_NULL);
    recipe->stored = static_cast<const ViewTerm*>(linitial(shape_.parts));
    if (is_sum) {
      recipe->factor = value;
    } else {
      recipe->filter = AsExpr(make_and_qual(AsNode(recipe->filter), AsNode(needed)));
    }
    return FollowsFromKeys(needed);
  }

  List* MatchParts(const List* parts) {
    List* recipes = NIL;
    for (Aggref* part : Each<Aggref*>(parts)) {
      PartRecipe recipe = {};
      if (!MatchPart(part, &recipe)) return NIL;
      UsePart(recipe.stored);
      if (recipe.least != nullptr) UsePart(recipe.least);
      recipes = lappend(recipes, PallocCopy(recipe));
    }
    return recipes;
  }

  bool RunsOverKeys(const Aggref* aggregate) {
    for (const TargetEntry* argument : Each<TargetEntry*>(aggregate->args)) {
      if (!UseLooseKey(argument->expr) && !FollowsFromKeys(argument->expr)) return false;
    }
    return FollowsFromKeys(aggregate->aggfilter) && IgnoresDuplicates(aggregate);
  }

  bool MatchAggregates() {
    for (const QueryAggregate* aggregate : Each<QueryAggregate*>(query_.aggregates)) {
      const AggregateRecipe recipe = {aggregate, MatchParts(aggregate->parts)};
      if (recipe.parts == NIL && !RunsOverKeys(aggregate->call)) {
        return Fail("the view does not keep what %s needs", aggregate->call);
      }
      match_.aggregates = lappend(match_.aggregates, PallocCopy(recipe));
    }
    return true;
  }

  bool UseTimeFilter(Expr* filter) {
    if (match_.axis == nullptr) return false;
    Expr* time = match_.axis->bucket.source;
    if (TimeBound bound = {}; RecognizeTimeBound(filter, time, &bound)) {
      match_.bounds = lappend(match_.bounds, PallocCopy(bound));
    } else if (!IsA(filter, NullTest) || !equal(filter, MakeNullTest(time, IS_NOT_NULL))) {
      return false;
    }
    match_.time_filters = lappend(match_.time_filters, filter);
    return true;
  }

  bool IsImpliedByView(Expr* filter) const {
    List* settled = NIL;
    for (const ViewTerm* term : Each<ViewTerm*>(shape_.filters)) {
      if (!term->is_mutable) settled = lappend(settled, term->expression);
    }
    return settled != NIL && !contain_mutable_functions(AsNode(filter)) &&
           predicate_implied_by(lappend(NIL, filter), settled, false);
  }

  bool MatchQueryFilters() {
    for (Expr* filter : Each<Expr*>(query_.filters)) {
      if (FindTerm(shape_.filters, filter) != nullptr || UseTimeFilter(filter)) continue;
      if (!contain_var_clause(AsNode(filter))) {
        match_.gates = lappend(match_.gates, filter);
      } else if (FollowsFromKeys(filter)) {
        match_.key_filters = lappend(match_.key_filters, filter);
      } else if (!IsImpliedByView(filter)) {
        return Fail("the filter %s needs more than the view's keys", filter);
      }
    }
    return true;
  }

  bool MatchViewFilters() {
    for (const ViewTerm* filter : Each<ViewTerm*>(shape_.filters)) {
      NoteSettings(filter);
      if (!list_member(query_.filters, filter->expression) &&
          (filter->is_mutable ||
           !predicate_implied_by(lappend(NIL, filter->expression), query_.filters, false))) {
        return Fail("the view counts only rows where %s", filter->expression);
      }
    }
    return true;
  }

  ViewMatch& match_;
  Mismatch& mismatch_;
  const GroupedQuery& query_;
  const ViewShape& shape_;
  const Expr* unsettled_ = nullptr;  // an expression in use that depends on the time zone
};

}  // namespace

bool IgnoresDuplicates(const Aggref* aggregate) {
  if (aggregate->aggkind != AGGKIND_NORMAL) return false;
  if (aggregate->aggdistinct != NIL) return true;
  HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
  const bool is_extreme = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(row))->aggsortop != 0;
  ReleaseSysCache(row);
  return is_extreme && aggregate->aggorder == NIL;
}

List* TimeColumnsOf(const ViewMatch& match) {
  List* columns = NIL;
  for (const Bucket* bucket : Each<Bucket*>(match.buckets))
    columns = lappend(columns, bucket->expression);
  for (const TimeBound* cut : Each<TimeBound*>(match.cuts))
    columns = lappend(columns, cut->comparison);
  return columns;
}

bool MatchView(const GroupedQuery& query, const ContinuousView& view, ViewMatch* match,
               Mismatch* mismatch) {
  const ViewShape& shape = ShapeOfView(view, query.table->relid);
  if (shape.never != nullptr) {
    *mismatch = {shape.never, nullptr};
    return false;
  }
  if (query.has_children && shape.includes_children != query.entry->inh) {
    *mismatch = {"only one of the view and the query includes the table's children", nullptr};
    return false;
  }
  // Most views that do not match fail this quick test. Matching finds a better reason.
  if (!WantsVerdicts() && !bms_is_subset(query.columns, shape.columns)) {
    *mismatch = {"the view lacks a column", nullptr};
    return false;
  }
  const auto attempt = [&](const ViewTerm* axis) {
    *match = {};
    match->query = &query;
    match->view = &view;
    match->shape = &shape;
    match->axis = axis;
    return Matcher(match, mismatch).Match();
  };
  // Of several buckets of one time, the finest serves the most queries.
  List* axes = NIL;
  for (ViewTerm* key : Each<ViewTerm*>(shape.keys)) {
    if (key->is_bucket && !key->depends_on_formats) axes = lappend(axes, key);
  }
  if (axes == NIL) return attempt(nullptr);
  list_sort(axes, [](const ListCell* a, const ListCell* b) {
    const auto length = [](const ListCell* cell) {
      return BucketLength(static_cast<const ViewTerm*>(lfirst(cell))->bucket);
    };
    return static_cast<int>(length(a) > length(b)) - static_cast<int>(length(a) < length(b));
  });
  for (const ViewTerm* axis : Each<ViewTerm*>(axes)) {
    if (attempt(axis)) return true;
  }
  return false;
}

}  // namespace columnar::rewrite
