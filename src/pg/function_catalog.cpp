#include "pg/function_catalog.h"

namespace columnar::pg {

std::string_view CSymbolOf(Oid function) {
  HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (row == nullptr) return {};
  std::string_view symbol;
  if (reinterpret_cast<Form_pg_proc>(GETSTRUCT(row))->prolang == ClanguageId) {
    bool is_null = false;
    symbol = TextDatumGetCString(SysCacheGetAttr(PROCOID, row, Anum_pg_proc_prosrc, &is_null));
  }
  ReleaseSysCache(row);
  return symbol;
}

Oid FindCFunction(const char* name, std::string_view symbol) {
  Oid found = InvalidOid;
  CatCList* candidates = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
  for (int i = 0; i < candidates->n_members && !OidIsValid(found); ++i) {
    const Oid function =
        reinterpret_cast<Form_pg_proc>(GETSTRUCT(&candidates->members[i]->tuple))->oid;
    if (CSymbolOf(function) == symbol) found = function;
  }
  ReleaseSysCacheList(candidates);
  return found;
}

Query* FunctionInliner::BodyOf(const RangeTblEntry* entry, Query* query) {
  if (dependencies_ == nullptr) dependencies_ = makeNode(PlannerGlobal);
  PlannerInfo* root = makeNode(PlannerInfo);
  root->glob = dependencies_;
  root->parse = query;
  auto* simplified = static_cast<RangeTblEntry*>(copyObjectImpl(entry));
  simplified->functions = reinterpret_cast<List*>(
      eval_const_expressions(root, reinterpret_cast<Node*>(simplified->functions)));
  return inline_set_returning_function(root, simplified);
}

void FunctionInliner::Replace(RangeTblEntry* entry, Query* body) {
  entry->rtekind = RTE_SUBQUERY;
  entry->subquery = body;
  entry->functions = NIL;
}

}  // namespace columnar::pg
