#include "table/write/nested_queries.h"

#include "pg/compat_load.h"
#include "pg/nodes.h"

namespace columnar {
namespace {

bool MayRunQueries(Oid function, void* context);

// An aggregate is listed as internal and immutable, whatever it is made of.
bool AggregateMayRunQueries(Oid aggregate) {
  HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
  if (tuple == nullptr) return true;
  const auto* entry = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(tuple));
  bool may = false;
  for (const Oid step : {entry->aggtransfn, entry->aggfinalfn, entry->aggcombinefn,
                         entry->aggmtransfn, entry->aggminvtransfn, entry->aggmfinalfn}) {
    may = may || (OidIsValid(step) && MayRunQueries(step, nullptr));
  }
  ReleaseSysCache(tuple);
  return may;
}

// Whether making a value of this type, as its input function does, may check a domain.
bool MayCheckDomain(Oid type) {
  if (type < FirstNormalObjectId) return false;
  const Oid element = get_element_type(type);
  if (OidIsValid(element)) return MayCheckDomain(element);
  const char kind = get_typtype(type);
  if (kind == TYPTYPE_DOMAIN)
    return DomainHasConstraints(type) || MayCheckDomain(getBaseType(type));
  return kind != TYPTYPE_BASE && kind != TYPTYPE_ENUM;
}

bool MayRunQueries(Oid function, void* /*context*/) {
  HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (tuple == nullptr) return true;
  const auto* entry = reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple));
  const bool is_volatile = entry->provolatile == PROVOLATILE_VOLATILE;
  // Of PostgreSQL's own functions, those that run queries are marked as unsafe in parallel. Any
  // other that is not compiled can call a volatile one, whatever it is marked as.
  const bool may =
      function < FirstGenbkiObjectId
          ? is_volatile && entry->proparallel == PROPARALLEL_UNSAFE && function != F_NEXTVAL
          : is_volatile || (entry->prolang != ClanguageId && entry->prolang != INTERNALlanguageId);
  const bool is_added_aggregate =
      function >= FirstGenbkiObjectId && entry->prokind == PROKIND_AGGREGATE;
  ReleaseSysCache(tuple);
  return may || (is_added_aggregate && AggregateMayRunQueries(function));
}

// The columns that a function in FROM is told to make, as jsonb_to_record and XMLTABLE are.
List* DeclaredColumnTypes(Node* node) {
  if (IsA(node, RangeTblFunction)) return castNode(RangeTblFunction, node)->funccoltypes;
  return IsA(node, TableFunc) ? castNode(TableFunc, node)->coltypes : NIL;
}

bool FindNestedQuery(Node* node, void* context) {
  if (node == nullptr) return false;
  if (check_functions_in_node(node, MayRunQueries, nullptr)) return true;
  if (IsA(node, CoerceToDomain) &&
      DomainHasConstraints(castNode(CoerceToDomain, node)->resulttype)) {
    return true;
  }
  if ((IsA(node, CoerceViaIO) || IsA(node, FuncExpr)) && MayCheckDomain(exprType(node)))
    return true;
  for (const Oid type : Each<Oid>(DeclaredColumnTypes(node))) {
    if (MayCheckDomain(type)) return true;
  }
  return pg::WalkChildren(node, FindNestedQuery, context);
}

}  // namespace

bool MaySeeOwnRows(Node* node) { return FindNestedQuery(node, nullptr); }

}  // namespace columnar
