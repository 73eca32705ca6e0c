#include "rewrite/rest_query.h"

#include "pg/nodes.h"

namespace columnar::rewrite {
namespace {

// Cuts an expression loose from the plan that it was part of. `context` is the list of parameters.
Node* Detach(Node* node, void* context) {
  if (node == nullptr) return nullptr;
  Node* copy = MutateExpression(node, Detach, context);
  if (IsA(copy, Var)) {
    Var* column = castNode(Var, copy);
    column->varno = 1;
    column->varnosyn = 1;
    column->varattnosyn = column->varattno;
  } else if (IsA(copy, Param)) {
    // Equal expressions must stay equal, so a parameter keeps one number.
    List*& parameters = *static_cast<List**>(context);
    parameters = list_append_unique(parameters, node);
    int index = 0;
    while (!equal(list_nth(parameters, index), node)) ++index;
    castNode(Param, copy)->paramkind = PARAM_EXTERN;
    castNode(Param, copy)->paramid = index + 1;
  }
  return copy;
}

// A gap may end between the valid timestamps and an infinity. This moves such an end inwards.
int64_t ValidTimestampFor(int16 strategy, int64_t end) {
  if (TIMESTAMP_NOT_FINITE(end) || IS_VALID_TIMESTAMP(end)) return end;
  if (strategy == BTGreaterEqualStrategyNumber) return end < 0 ? MIN_TIMESTAMP : DT_NOEND;
  return end < 0 ? DT_NOBEGIN : END_TIMESTAMP - 1;
}

Expr* CompareTime(const Expr* time, int16 strategy, int64_t value) {
  const Oid type = exprType(AsNode(time));
  if (type == TIMESTAMPOID || type == TIMESTAMPTZOID) value = ValidTimestampFor(strategy, value);
  const TypeCacheEntry* known = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY);
  Const* bound =
      makeConst(type, -1, InvalidOid, known->typlen, TimeDatum(type, value), false, true);
  return make_opclause(get_opfamily_member(known->btree_opf, type, type, strategy), BOOLOID, false,
                       AsExpr(time), &bound->xpr, InvalidOid, InvalidOid);
}

Query* Restrict(const Query* rest, Node* condition) {
  Query* query = PallocCopy(*rest);
  query->jointree =
      makeFromExpr(rest->jointree->fromlist, make_and_qual(rest->jointree->quals, condition));
  return query;
}

}  // namespace

Query* MakeRestQuery(const GroupedQuery& query, const List* columns, List** parameters) {
  Query* rest = makeNode(Query);
  rest->commandType = CMD_SELECT;
  rest->canSetTag = true;
  rest->hasAggs = true;
  // The statement that this is part of checks the privileges.
  CopyTableEntryUnchecked(query.root->parse, query.entry, rest);
  RangeTblRef* table = makeNode(RangeTblRef);
  table->rtindex = 1;
  rest->jointree = makeFromExpr(lappend(NIL, table),
                                Detach(AsNode(make_ands_explicit(query.filters)), parameters));
  rest->targetList = MakeTargetList(castNode(List, Detach(AsNode(columns), parameters)));
  for (TargetEntry* entry : Each<TargetEntry*>(rest->targetList)) {
    if (IsA(entry->expr, Aggref)) continue;
    SortGroupClause* clause = MakeGroupClause(entry->expr);
    clause->tleSortGroupRef = entry->ressortgroupref = entry->resno;
    rest->groupClause = lappend(rest->groupClause, clause);
  }
  return rest;
}

Query* RestrictToGaps(const Query* rest, const Expr* time, std::span<const TimeRange> gaps) {
  List* arms = NIL;
  for (const TimeRange& gap : gaps) {
    arms = lappend(arms,
                   make_and_qual(AsNode(CompareTime(time, BTGreaterEqualStrategyNumber, gap.first)),
                                 AsNode(CompareTime(time, BTLessEqualStrategyNumber, gap.last))));
  }
  Node* in_gap = AsNode(gaps.size() == 1 ? linitial(arms) : make_orclause(arms));
  return Restrict(rest, Detach(in_gap, nullptr));
}

Query* RestrictToTables(const Query* rest, const List* tables) {
  ArrayBuildState* ids = initArrayResult(OIDOID, CurrentMemoryContext, false);
  for (int i = 0; i < list_length(tables); ++i) {
    accumArrayResult(ids, ObjectIdGetDatum(list_nth_oid(tables, i)), false, OIDOID,
                     CurrentMemoryContext);
  }
  ScalarArrayOpExpr* among = makeNode(ScalarArrayOpExpr);
  among->opno = lookup_type_cache(OIDOID, TYPECACHE_EQ_OPR)->eq_opr;
  among->useOr = true;
  among->args =
      lappend(lappend(NIL, makeVar(1, TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0)),
              makeConst(OIDARRAYOID, -1, InvalidOid, -1, makeArrayResult(ids, CurrentMemoryContext),
                        false, false));
  among->location = -1;
  return Restrict(rest, AsNode(among));
}

}  // namespace columnar::rewrite
