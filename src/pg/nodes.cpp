#include "pg/nodes.h"

#include "pg/compat_views.h"

namespace columnar {
namespace {

Query* SelectFromFirstEntry() {
  Query* query = makeNode(Query);
  query->commandType = CMD_SELECT;
  query->canSetTag = true;
  RangeTblRef* reference = makeNode(RangeTblRef);
  reference->rtindex = 1;
  query->jointree = makeFromExpr(ListOf({reference}), nullptr);
  return query;
}

}  // namespace

List* ListOf(std::initializer_list<const void*> members) {
  List* list = NIL;
  for (const void* member : members) list = lappend(list, AsNode(member));
  return list;
}

int PositionOf(const List* list, const void* node) {
  for (int i = 0; i < list_length(list); ++i) {
    if (equal(list_nth(list, i), node)) return i;
  }
  return -1;
}

List* FunctionsIn(const void* expression) {
  List* functions = NIL;
  AnyNode(expression, [&](Node* node) {
    return check_functions_in_node(
        node,
        [](Oid function, void* found) {
          *static_cast<List**>(found) =
              list_append_unique_oid(*static_cast<List**>(found), function);
          return false;
        },
        static_cast<void*>(&functions));
  });
  return functions;
}

// A btree knows, because it deduplicates such values.
bool EqualMeansIdentical(const Expr* expression) {
  int32 modifier = exprTypmod(AsNode(expression));
  const TypeCacheEntry* type = lookup_type_cache(
      getBaseTypeAndTypmod(TypeOf(expression), &modifier), TYPECACHE_BTREE_OPFAMILY);
  if (type->typtype == TYPTYPE_ENUM) return true;
  // For these it overlooks trailing spaces, and the months and days of an interval.
  if ((type->type_id == BPCHAROID && modifier < 0) || type->type_id == INTERVALOID) return false;
  const Oid test = get_opfamily_proc(type->btree_opf, type->btree_opintype, type->btree_opintype,
                                     BTEQUALIMAGE_PROC);
  return OidIsValid(test) &&
         DatumGetBool(OidFunctionCall1Coll(test, exprCollation(AsNode(expression)),
                                           ObjectIdGetDatum(type->btree_opintype)));
}

Expr* MakeValue(Oid type, Datum value) {
  int16 length = 0;
  bool by_value = false;
  get_typlenbyval(type, &length, &by_value);
  return AsExpr(makeConst(type, -1, InvalidOid, length, value, false, by_value));
}

Expr* MakeCall(Oid function, std::initializer_list<const void*> arguments) {
  return AsExpr(makeFuncExpr(function, get_func_rettype(function), ListOf(arguments), InvalidOid,
                             InvalidOid, COERCE_EXPLICIT_CALL));
}

Aggref* MakeAggregate(Oid function, Oid type, const List* arguments) {
  Aggref* aggregate = makeNode(Aggref);
  aggregate->aggfnoid = function;
  aggregate->aggtype = type;
  for (const auto* argument : Each<Expr*>(arguments)) {
    aggregate->aggargtypes = lappend_oid(aggregate->aggargtypes, TypeOf(argument));
    aggregate->args =
        lappend(aggregate->args,
                makeTargetEntry(Copy(argument), list_length(aggregate->args) + 1, nullptr, false));
  }
  aggregate->aggstar = arguments == NIL;
  aggregate->aggkind = AGGKIND_NORMAL;
  aggregate->aggsplit = AGGSPLIT_SIMPLE;
  aggregate->aggno = -1;
  aggregate->aggtransno = -1;
  aggregate->location = -1;
  return aggregate;
}

Expr* MakeColumnLike(int column, const void* model) {
  return AsExpr(makeVar(1, column, TypeOf(model), exprTypmod(AsNode(model)),
                        exprCollation(AsNode(model)), 0));
}

Expr* MakeTableColumn(Oid table, AttrNumber column, int varno) {
  Oid type = InvalidOid;
  int32 modifier = -1;
  Oid collation = InvalidOid;
  get_atttypetypmodcoll(table, column, &type, &modifier, &collation);
  return AsExpr(makeVar(varno, column, type, modifier, collation, 0));
}

Expr* MakeComparison(const Expr* value, int strategy, Datum constant) {
  const Oid type = TypeOf(value);
  const Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
  Expr* comparison =
      make_opclause(get_opfamily_member(family, type, type, strategy), BOOLOID, false, Copy(value),
                    MakeValue(type, constant), InvalidOid, InvalidOid);
  set_opfuncid(castNode(OpExpr, comparison));
  return comparison;
}

Expr* MakeChoice(const Expr* condition, const Expr* result, const Expr* otherwise) {
  CaseWhen* branch = makeNode(CaseWhen);
  branch->expr = Copy(condition);
  branch->result = Copy(result);
  branch->location = -1;
  CaseExpr* choice = makeNode(CaseExpr);
  choice->casetype = TypeOf(result);
  choice->casecollid = exprCollation(AsNode(result));
  choice->args = ListOf({branch});
  choice->defresult = otherwise != nullptr
                          ? Copy(otherwise)
                          : AsExpr(makeNullConst(choice->casetype, -1, choice->casecollid));
  choice->location = -1;
  return AsExpr(choice);
}

Expr* MakeNullTest(const Expr* value, NullTestType type) {
  NullTest* test = makeNode(NullTest);
  test->arg = Copy(value);
  test->nulltesttype = type;
  test->location = -1;
  return AsExpr(test);
}

Node* MakeConjunction(List* conditions) {
  return conditions == NIL ? nullptr : AsNode(make_ands_explicit(conditions));
}

List* MakeTargetList(const List* expressions) {
  List* entries = NIL;
  for (Expr* expression : Each<Expr*>(expressions)) {
    const auto number = static_cast<AttrNumber>(list_length(entries) + 1);
    entries = lappend(entries, makeTargetEntry(expression, number, nullptr, false));
  }
  return entries;
}

SortGroupClause* MakeGroupClause(const Expr* expression) {
  SortGroupClause* clause = makeNode(SortGroupClause);
  get_sort_group_operators(TypeOf(expression), false, true, false, &clause->sortop, &clause->eqop,
                           nullptr, &clause->hashable);
  return clause;
}

Query* SelectFromRelation(Oid relation, AclMode required) {
  Query* query = SelectFromFirstEntry();
  Relation opened = relation_open(relation, AccessShareLock);
  pg::SetOnlyRelation(query, opened, required);
  relation_close(opened, NoLock);
  return query;
}

Query* SelectFromQuery(Query* subquery) {
  List* names = NIL;
  for (auto* output : Each<TargetEntry*>(subquery->targetList)) {
    names = lappend(names, makeString(output->resname));
  }
  Query* query = SelectFromFirstEntry();
  query->rtable = ListOf({MakeSubqueryEntry(subquery, makeAlias("states", names))});
  return query;
}

RangeTblEntry* MakeSubqueryEntry(Query* subquery, Alias* names) {
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_SUBQUERY;
  entry->subquery = subquery;
  entry->alias = makeAlias(names->aliasname, NIL);
  entry->eref = names;
  entry->inFromCl = true;
  return entry;
}

TargetEntry* AddOutput(Query* query, const void* expression, const char* name) {
  TargetEntry* output = makeTargetEntry(Copy(AsExpr(expression)),
                                        list_length(query->targetList) + 1, pstrdup(name), false);
  query->targetList = lappend(query->targetList, output);
  return output;
}

void AddGrouping(Query* query, TargetEntry* output) {
  SortGroupClause* clause = MakeGroupClause(output->expr);
  clause->tleSortGroupRef = assignSortGroupRef(output, query->targetList);
  query->groupClause = lappend(query->groupClause, clause);
}

void AddCondition(Query* query, const void* condition) {
  query->jointree->quals = make_and_qual(query->jointree->quals, AsNode(condition));
}

Query* StoredQueryOf(Oid view) {
  HeapTuple rule =
      SearchSysCache2(RULERELNAME, ObjectIdGetDatum(view), CStringGetDatum(ViewSelectRuleName));
  if (rule == nullptr) return nullptr;
  bool is_null = false;
  const char* action =
      TextDatumGetCString(SysCacheGetAttr(RULERELNAME, rule, Anum_pg_rewrite_ev_action, &is_null));
  ReleaseSysCache(rule);
  Query* query = linitial_node(Query, static_cast<List*>(stringToNode(action)));
  pg::NormalizeStoredQuery(query);
  return query;
}

char* QualifiedName(Oid relation) {
  return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relation)),
                                    get_rel_name(relation));
}

Oid RelationOwner(Oid relation) {
  HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
  if (row == nullptr) return InvalidOid;
  const Oid owner = reinterpret_cast<Form_pg_class>(GETSTRUCT(row))->relowner;
  ReleaseSysCache(row);
  return owner;
}

bool HoldsExclusiveLock(Oid table) {
  Relation relation = table_open(table, AccessShareLock);
  const bool is_held = CheckRelationLockedByMe(relation, AccessExclusiveLock, false);
  table_close(relation, NoLock);
  return is_held;
}

}  // namespace columnar
