#include "gapfill/gapfill_call.h"

#include <array>

#include "functions/integer_datum.h"
#include "gapfill/time_scale.h"
#include "pg/compat_gapfill.h"
#include "pg/function_catalog.h"
#include "pg/nodes.h"

namespace columnar::gapfill {
namespace {

// The same for every row of the query.
bool IsFixed(const Expr* value) {
  return !contain_vars_of_level(AsNode(value), 0) && !contain_volatile_functions(AsNode(value));
}

bool IsNullConstant(const Expr* value) {
  return IsA(value, Const) && reinterpret_cast<const Const*>(value)->constisnull;
}

// Null if there is no such cast.
Expr* CastTo(Oid type, const Expr* value) {
  return AsExpr(coerce_to_target_type(nullptr, AsNode(Copy(value)), TypeOf(value), type, -1,
                                      COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1));
}

// The bounds of one kind each, as expressions of the type of the series.
class SeriesBounds {
 public:
  enum Kind : uint8_t { kAtLeast, kAbove, kBelow, kAtMost };

  explicit SeriesBounds(const Expr* time) : time_(time), type_(SeriesTypeOf(TypeOf(time))) {}

  // Reads the conditions that every row of a FROM has met.
  void ReadJoinTree(Node* node) {
    if (IsA(node, FromExpr)) {
      for (Node* member : Each<Node*>(castNode(FromExpr, node)->fromlist)) ReadJoinTree(member);
      ReadCondition(castNode(FromExpr, node)->quals);
    } else if (IsA(node, JoinExpr)) {
      const JoinExpr* join = castNode(JoinExpr, node);
      if (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT) ReadJoinTree(join->larg);
      if (join->jointype == JOIN_INNER || join->jointype == JOIN_RIGHT) ReadJoinTree(join->rarg);
      if (join->jointype == JOIN_INNER) ReadCondition(join->quals);
    }
  }

  // An argument takes the place of the conditions on its side.
  void Settle(const char* name, const Expr* argument, Kind kind, Kind other) {
    if (!IsNullConstant(argument)) {
      bounds_[kind] = ListOf({CastTo(type_, argument)});
      bounds_[other] = NIL;
    } else if (bounds_[kind] == NIL && bounds_[other] == NIL) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("time_bucket_gapfill could not infer its %s from WHERE", name),
              errhint("Compare the time with a lower and an upper bound, or give start and finish "
                      "as arguments."));
    }
  }

  Expr* Tightest(Kind kind) const {
    if (bounds_[kind] == NIL) return AsExpr(makeNullConst(type_, -1, InvalidOid));
    MinMaxExpr* tightest = makeNode(MinMaxExpr);
    tightest->minmaxtype = type_;
    tightest->op = kind <= kAbove ? IS_GREATEST : IS_LEAST;
    tightest->args = bounds_[kind];
    tightest->location = -1;
    return AsExpr(tightest);
  }

 private:
  void ReadCondition(Node* condition) {
    if (is_andclause(condition)) {
      for (Node* part : Each<Node*>(castNode(BoolExpr, condition)->args)) ReadCondition(part);
      return;
    }
    if (!is_opclause(condition) || list_length(castNode(OpExpr, condition)->args) != 2) return;
    const bool is_left = equal(get_leftop(condition), time_);
    if (!is_left && !equal(get_rightop(condition), time_)) return;
    const Expr* other = AsExpr(is_left ? get_rightop(condition) : get_leftop(condition));
    const Oid written = castNode(OpExpr, condition)->opno;
    const int strategy = get_op_opfamily_strategy(
        is_left ? written : get_commutator(written),
        lookup_type_cache(TypeOf(time_), TYPECACHE_BTREE_OPFAMILY)->btree_opf);
    if (strategy == InvalidStrategy || !IsFixed(other)) return;
    const auto add = [&](Kind kind) {
      bounds_[kind] = lappend(bounds_[kind], CastTo(type_, other));
    };
    if (strategy == BTLessStrategyNumber) add(kBelow);
    if (strategy == BTGreaterStrategyNumber) add(kAbove);
    if (strategy == BTLessEqualStrategyNumber || strategy == BTEqualStrategyNumber) add(kAtMost);
    if (strategy == BTGreaterEqualStrategyNumber || strategy == BTEqualStrategyNumber)
      add(kAtLeast);
  }

  const Expr* time_;
  Oid type_;
  std::array<List*, kAtMost + 1> bounds_{};
};

FuncExpr* MakePlainBucket(const FuncExpr* call, List* arguments) {
  Oid* types = nullptr;
  int count = 0;
  get_func_signature(call->funcid, &types, &count);
  const Oid function =
      GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("time_bucket"),
                      PointerGetDatum(buildoidvector(types, list_length(arguments))),
                      ObjectIdGetDatum(get_func_namespace(call->funcid)));
  if (!OidIsValid(function)) elog(ERROR, "function time_bucket is missing");
  return makeFuncExpr(function, call->funcresulttype, arguments, InvalidOid, call->inputcollid,
                      COERCE_EXPLICIT_CALL);
}

}  // namespace

bool IsCallOf(const Node* node, std::string_view symbol) {
  if (!IsA(node, FuncExpr)) return false;
  const Oid function = reinterpret_cast<const FuncExpr*>(node)->funcid;
  return function >= FirstUnpinnedObjectId && pg::CSymbolOf(function) == symbol;
}

List* ArgumentsInOrder(const FuncExpr* call) {
  HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
  if (row == nullptr) elog(ERROR, "cache lookup failed for function %u", call->funcid);
  List* arguments = expand_function_arguments(Copy(call->args), false, call->funcresulttype, row);
  ReleaseSysCache(row);
  return arguments;
}

const SortGroupClause* FindGapfillKey(Query* query) {
  const SortGroupClause* found = nullptr;
  for (auto* key : Each<SortGroupClause*>(query->groupClause)) {
    Node* value = pg::WithKeysSpelledOut(query, get_sortgroupclause_expr(key, query->targetList));
    if (!IsCallOf(value, "columnar_gapfill")) continue;
    if (found != nullptr || query->groupingSets != NIL) {
      ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
              errmsg("time_bucket_gapfill cannot be used twice in one GROUP BY, or with grouping "
                     "sets"));
    }
    found = key;
  }
  return found;
}

GapfillCall ReadGapfillCall(const FuncExpr* call, const Query* query) {
  // (width, time [, zone], start, finish)
  List* arguments = ArgumentsInOrder(call);
  const auto argument = [&](int index) { return AsExpr(list_nth(arguments, index)); };
  const int start = list_length(arguments) - 2;
  for (int i = 0; i < list_length(arguments); ++i) {
    if (i == 1 || IsFixed(argument(i))) continue;
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("only the time of time_bucket_gapfill can differ from row to row"));
  }
  SeriesBounds bounds(argument(1));
  bounds.ReadJoinTree(AsNode(query->jointree));
  bounds.Settle("start", argument(start), SeriesBounds::kAtLeast, SeriesBounds::kAbove);
  bounds.Settle("finish", argument(start + 1), SeriesBounds::kBelow, SeriesBounds::kAtMost);
  List* series =
      ListOf({CastTo(IsIntegerType(call->funcresulttype) ? INT8OID : INTERVALOID, argument(0)),
              start > 2 ? Copy(argument(2)) : AsExpr(makeNullConst(TEXTOID, -1, InvalidOid)),
              bounds.Tightest(SeriesBounds::kAtLeast), bounds.Tightest(SeriesBounds::kAbove),
              bounds.Tightest(SeriesBounds::kBelow), bounds.Tightest(SeriesBounds::kAtMost)});
  return {MakePlainBucket(call, list_truncate(arguments, start)), series};
}

}  // namespace columnar::gapfill
