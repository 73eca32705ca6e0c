#include "table/write/nested_queries.h"

#include "pg/compat_load.h"

namespace columnar {
namespace {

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
  ReleaseSysCache(tuple);
  return may;
}

bool FindNestedQuery(Node* node, void* context) {
  if (node == nullptr) return false;
  if (check_functions_in_node(node, MayRunQueries, nullptr)) return true;
  if (IsA(node, CoerceToDomain) &&
      DomainHasConstraints(castNode(CoerceToDomain, node)->resulttype)) {
    return true;
  }
  return pg::WalkChildren(node, FindNestedQuery, context);
}

}  // namespace

bool MaySeeOwnRows(Node* node) { return FindNestedQuery(node, nullptr); }

}  // namespace columnar
