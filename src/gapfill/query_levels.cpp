#include "gapfill/query_levels.h"

#include "gapfill/gapfill_call.h"
#include "pg/compat_gapfill.h"
#include "pg/function_catalog.h"
#include "pg/nodes.h"

namespace columnar::gapfill {
namespace {

// Puts an expression or a query `levels` further from the query that it was part of, which keeps
// its common table expressions.
template <typename T>
T* Deepened(T* root, int levels) {
  struct Walk {
    int levels;
    Index depth;

    static bool Visit(Node* node, void* context) {
      auto& walk = *static_cast<Walk*>(context);
      if (node == nullptr) return false;
      if (IsA(node, RangeTblEntry)) {
        RangeTblEntry* entry = castNode(RangeTblEntry, node);
        if (entry->rtekind == RTE_CTE && entry->ctelevelsup == walk.depth) {
          entry->ctelevelsup += walk.levels;
        }
        return false;
      }
      if (!IsA(node, Query)) return WalkExpression(node, Visit, context);
      Walk inner = {walk.levels, walk.depth + 1};
      return WalkQuery(castNode(Query, node), Visit, &inner, QTW_EXAMINE_RTES_BEFORE);
    }
  } walk = {levels, 0};
  IncrementVarSublevelsUp(AsNode(root), levels, 1);
  query_or_expression_tree_walker(AsNode(root), TreeCallback(Walk::Visit), &walk,
                                  QTW_EXAMINE_RTES_BEFORE);
  return root;
}

WindowFunc* MakeWindowCall(Oid function, const Expr* like, List* arguments) {
  WindowFunc* call = makeNode(WindowFunc);
  call->winfnoid = function;
  call->wintype = TypeOf(like);
  call->wincollid = call->inputcollid = exprCollation(AsNode(like));
  call->args = arguments;
  call->winref = 1;
  call->location = -1;
  return call;
}

Oid OwnFunction(const char* name) {
  const Oid function = pg::FindCFunction(name, psprintf("columnar_%s", name));
  if (!OidIsValid(function)) elog(ERROR, "function columnar.%s is missing", name);
  return function;
}

// Each level has the same columns in the same places.
struct LevelColumn {
  enum class Kind : uint8_t {
    kShared,     // a key, or a column that depends on the keys
    kAggregate,  // NULL in a gap
    kFill,       // a call of locf or interpolate, over the other columns
  };

  Kind kind;
  Expr* value;
};

class QueryLevels {
 public:
  QueryLevels(Query* query, const SortGroupClause& key)
      : query_(query),
        time_key_(key),
        call_(castNode(FuncExpr, KeyValue(key))),
        parts_(ReadGapfillCall(call_, query)) {
    ColumnFor(AsExpr(call_), LevelColumn::Kind::kShared);
    // These two are kIsGroup and kGroupBucket.
    AddColumn(AsExpr(makeBoolConst(true, false)), LevelColumn::Kind::kShared);
    AddColumn(AsExpr(call_), LevelColumn::Kind::kShared);
    for (auto* other : Each<SortGroupClause*>(query->groupClause)) {
      ColumnFor(AsExpr(KeyValue(*other)), LevelColumn::Kind::kShared);
    }
    key_count_ = list_length(columns_);
  }

  void Build() {
    List* outputs = castNode(List, Lift(AsNode(query_->targetList), this));
    Query* values = MakeValues(MakeBuckets(MakeGroups()));
    pg::SelectFromSameAs(query_, SelectFrom(values, "filled"));
    query_->targetList = outputs;
  }

 private:
  static constexpr int kTime = 1;
  static constexpr int kIsGroup = 2;      // NULL where there is no group at all
  static constexpr int kGroupBucket = 3;  // of the group that a gap is next to

  Node* KeyValue(const SortGroupClause& key) const {
    return get_sortgroupclause_expr(const_cast<SortGroupClause*>(&key), query_->targetList);
  }

  const LevelColumn& ColumnAt(int number) const {
    return *static_cast<LevelColumn*>(list_nth(columns_, number - 1));
  }

  Var* Reference(int number) const {
    return castNode(Var, MakeColumnLike(number, ColumnAt(number).value));
  }

  int AddColumn(Expr* value, LevelColumn::Kind kind) {
    if (list_length(columns_) == MaxTupleAttributeNumber) {
      ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
              errmsg("query with time_bucket_gapfill has too many columns"));
    }
    columns_ = lappend(columns_, PallocCopy(LevelColumn{kind, value}));
    return list_length(columns_);
  }

  // 0 if it is not among the first `count`.
  int FindColumn(const void* value, int count) const {
    for (int number = 1; number <= count; ++number) {
      if (number != kIsGroup && equal(ColumnAt(number).value, value)) return number;
    }
    return 0;
  }

  int ColumnFor(Expr* value, LevelColumn::Kind kind) {
    const int found = FindColumn(value, list_length(columns_));
    return found != 0 ? found : AddColumn(value, kind);
  }

  // The column that stands for `node`, or 0.
  int LiftedColumn(Node* node) {
    using enum LevelColumn::Kind;
    if (const int key = depth_ == 0 ? FindColumn(node, key_count_) : 0) return key;
    const bool is_aggregate = IsA(node, Aggref) && castNode(Aggref, node)->agglevelsup == depth_;
    if (is_aggregate || (IsA(node, Var) && castNode(Var, node)->varlevelsup == depth_) ||
        (IsA(node, GroupingFunc) && castNode(GroupingFunc, node)->agglevelsup == depth_)) {
      Node* value = Copy(node);
      if (depth_ > 0)
        IncrementVarSublevelsUp(value, -static_cast<int>(depth_), static_cast<int>(depth_));
      return ColumnFor(AsExpr(value), is_aggregate ? kAggregate : kShared);
    }
    if (depth_ > 0 || is_in_fill_ ||
        (!IsCallOf(node, "columnar_locf") && !IsCallOf(node, "columnar_interpolate"))) {
      return 0;
    }
    if (contain_windowfuncs(node) || expression_returns_set(node)) {
      ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
              errmsg("locf and interpolate cannot take window functions or sets"));
    }
    FuncExpr* fill = Copy(castNode(FuncExpr, node));
    is_in_fill_ = true;
    fill->args = castNode(List, Lift(AsNode(ArgumentsInOrder(fill)), this));
    is_in_fill_ = false;
    return AddColumn(AsExpr(fill), kFill);
  }

  // Restates an expression of the select list over the columns.
  static Node* Lift(Node* node, void* context) {
    auto& levels = *static_cast<QueryLevels*>(context);
    if (node == nullptr) return nullptr;
    if (const int number = levels.LiftedColumn(node)) {
      Var* column = levels.Reference(number);
      column->varlevelsup = levels.depth_;
      return AsNode(column);
    }
    if (!IsA(node, Query)) return MutateExpression(node, Lift, context);
    ++levels.depth_;
    Node* subquery = pg::MutateQuery(castNode(Query, node), Lift, context);
    --levels.depth_;
    return subquery;
  }

  Query* SelectFrom(Query* level, const char* name) const {
    Query* query = SelectFromQuery(level);
    RangeTblEntry* entry = linitial_node(RangeTblEntry, query->rtable);
    entry->alias->aliasname = entry->eref->aliasname = pstrdup(name);
    query->hasSubLinks = query_->hasSubLinks;
    return query;
  }

  // The key as one of `level`.
  SortGroupClause* KeyIn(Query* level, const SortGroupClause& key, int time_column) const {
    const int number = &key == &time_key_ ? time_column : FindColumn(KeyValue(key), key_count_);
    auto* output = list_nth_node(TargetEntry, level->targetList, number - 1);
    SortGroupClause* clause = Copy(&key);
    clause->tleSortGroupRef = assignSortGroupRef(output, level->targetList);
    return clause;
  }

  // PARTITION BY the other keys ORDER BY the bucket.
  void AddWindow(Query* level, int time_column) const {
    WindowClause* window = makeNode(WindowClause);
    for (auto* key : Each<SortGroupClause*>(query_->groupClause)) {
      SortGroupClause* clause = KeyIn(level, *key, time_column);
      if (key == &time_key_) {
        // GROUP BY takes its direction from ORDER BY.
        SortGroupClause* ascending = MakeGroupClause(AsExpr(call_));
        ascending->tleSortGroupRef = clause->tleSortGroupRef;
        window->orderClause = ListOf({ascending});
      } else {
        window->partitionClause = lappend(window->partitionClause, clause);
      }
    }
    window->frameOptions = FRAMEOPTION_DEFAULTS;
    window->winref = 1;
    level->windowClause = ListOf({window});
    level->hasWindowFuncs = true;
  }

  static bool UsePlainBucket(Node* node, void* context) {
    const auto& levels = *static_cast<const QueryLevels*>(context);
    if (node == nullptr) return false;
    if (!equal(node, levels.call_)) return WalkExpression(node, UsePlainBucket, context);
    *castNode(FuncExpr, node) = *Copy(levels.parts_.bucket);
    return false;
  }

  Query* MakeGroups() {
    Query* groups = Copy(query_);
    groups->cteList = groups->windowClause = groups->distinctClause = groups->sortClause = NIL;
    groups->hasRecursive = groups->hasModifyingCTE = false;
    groups->hasWindowFuncs = groups->hasDistinctOn = false;
    groups->limitCount = groups->limitOffset = nullptr;
    groups->limitOption = LIMIT_OPTION_COUNT;
    groups->targetList = groups->groupClause = NIL;
    for (int number = 1; number <= list_length(columns_); ++number) {
      const LevelColumn& column = ColumnAt(number);
      if (column.kind == LevelColumn::Kind::kFill || number == kGroupBucket) {
        AddOutput(groups,
                  makeNullConst(TypeOf(column.value), -1, exprCollation(AsNode(column.value))));
      } else {
        AddOutput(groups, column.value, number == kTime ? "bucket" : "value");
      }
    }
    for (auto* key : Each<SortGroupClause*>(query_->groupClause)) {
      groups->groupClause = lappend(groups->groupClause, KeyIn(groups, *key, kTime));
    }
    groups->hasTargetSRFs = expression_returns_set(AsNode(groups->targetList));
    WalkQuery(groups, UsePlainBucket, this, 0);
    return Deepened(groups, 3);
  }

  // Makes it FROM (SELECT) LEFT JOIN its one entry, and returns the number of the join.
  static int KeepOneRow(Query* level) {
    Query* one_row = makeNode(Query);
    one_row->commandType = CMD_SELECT;
    one_row->jointree = makeFromExpr(NIL, nullptr);
    RangeTblEntry* joined = makeNode(RangeTblEntry);
    joined->rtekind = RTE_JOIN;
    joined->jointype = JOIN_LEFT;
    joined->eref = makeAlias("unnamed_join", NIL);
    level->rtable = list_concat(
        level->rtable, ListOf({MakeSubqueryEntry(one_row, makeAlias("one_row", NIL)), joined}));
    RangeTblRef* left = makeNode(RangeTblRef);
    left->rtindex = 2;
    JoinExpr* join = makeNode(JoinExpr);
    join->jointype = JOIN_LEFT;
    join->larg = AsNode(left);
    join->rarg = AsNode(linitial(level->jointree->fromlist));
    join->rtindex = 3;
    level->jointree->fromlist = ListOf({join});
    return join->rtindex;
  }

  Query* MakeBuckets(Query* groups) const {
    Query* level = SelectFrom(groups, "groups");
    // Without other keys, there are gaps even if there is no row.
    const int join = list_length(query_->groupClause) == 1 ? KeepOneRow(level) : 0;
    const auto input = [&](int number) {
      Var* column = Reference(number);
      if (join != 0) pg::MarkNullable(column, join);
      return AsExpr(column);
    };
    const auto neighbour = [&](Oid function) {
      return MakeWindowCall(function, input(kTime), ListOf({input(kTime)}));
    };
    List* arguments = list_concat(ListOf({input(kTime), neighbour(F_LAG_ANYELEMENT),
                                          neighbour(F_LEAD_ANYELEMENT), input(kIsGroup)}),
                                  Deepened(parts_.series, 2));
    FuncExpr* buckets = makeFuncExpr(OwnFunction("gapfill_buckets"), call_->funcresulttype,
                                     arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
    buckets->funcretset = true;
    AddOutput(level, buckets, "bucket");
    for (int number = kIsGroup; number <= list_length(columns_); ++number) {
      AddOutput(level, input(number == kGroupBucket ? kTime : number));
    }
    level->hasTargetSRFs = true;
    AddWindow(level, kGroupBucket);
    return level;
  }

  // Whether a row is a group, and not a gap. NULL counts as false.
  Expr* IsGroup() const {
    Expr* differs = make_opclause(time_key_.eqop, BOOLOID, false, AsExpr(Reference(kTime)),
                                  AsExpr(Reference(kGroupBucket)), InvalidOid, InvalidOid);
    NodeSetTag(differs, T_DistinctExpr);
    return make_andclause(ListOf({Reference(kIsGroup), make_notclause(differs)}));
  }

  Query* MakeValues(Query* buckets) const {
    Query* level = SelectFrom(buckets, "buckets");
    bool has_fills = false;
    for (int number = 1; number <= list_length(columns_); ++number) {
      const LevelColumn& column = ColumnAt(number);
      if (column.kind == LevelColumn::Kind::kShared) {
        AddOutput(level, Reference(number), number == kTime ? "bucket" : "value");
      } else if (column.kind == LevelColumn::Kind::kAggregate) {
        AddOutput(level, MakeChoice(IsGroup(), AsExpr(Reference(number))));
      } else {
        const bool carries = IsCallOf(AsNode(column.value), "columnar_locf");
        List* arguments = list_concat(ListOf({IsGroup(), Reference(kTime)}),
                                      Deepened(Copy(castNode(FuncExpr, column.value)->args), 1));
        AddOutput(level, MakeWindowCall(OwnFunction(carries ? "gapfill_carry" : "gapfill_line"),
                                        column.value, arguments));
        has_fills = true;
      }
    }
    if (has_fills) AddWindow(level, kTime);
    return level;
  }

  Query* query_;
  const SortGroupClause& time_key_;
  FuncExpr* call_;
  GapfillCall parts_;
  List* columns_ = NIL;
  int key_count_ = 0;  // the first columns
  Index depth_ = 0;    // of subqueries, while lifting
  bool is_in_fill_ = false;
};

}  // namespace

void FillGaps(Query* query, const SortGroupClause& key) {
  query->targetList = castNode(List, pg::WithKeysSpelledOut(query, AsNode(query->targetList)));
  query->havingQual = pg::WithKeysSpelledOut(query, query->havingQual);
  QueryLevels(query, key).Build();
}

}  // namespace columnar::gapfill
