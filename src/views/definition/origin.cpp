#include "views/definition/origin.h"

#include "views/catalog/trigger_catalog.h"
#include "views/definition/definition.h"

namespace columnar::views {

Node* WriteOutColumns(const Query* query, const void* expression, int view_levels) {
  return ReplaceNodes(expression, [&](Node* node) -> Node* {
    if (!IsA(node, Var)) return nullptr;
    Var* column = Copy(castNode(Var, node));
    column->varnosyn = InvalidOid;
    if (column->varlevelsup > 0 || column->varattno <= 0) return AsNode(column);
    const RangeTblEntry* entry = rt_fetch(column->varno, query->rtable);
    if (entry->rtekind == RTE_JOIN) {
      return WriteOutColumns(query, list_nth(entry->joinaliasvars, column->varattno - 1),
                             view_levels);
    }
    const Query* inner = entry->rtekind == RTE_SUBQUERY ? entry->subquery : nullptr;
    int levels = view_levels;
    if (entry->rtekind == RTE_RELATION) {
      column->varnosyn = entry->relid;
      const bool may_descend = entry->relkind == RELKIND_VIEW && levels-- > 0;
      if (const Marker* marker = may_descend ? FindMarker(entry->relid) : nullptr) {
        Query* definition = StoredQueryOf(marker->definition);
        InlineCommonTables(definition);
        inner = definition;
      }
    }
    if (inner == nullptr || inner->setOperations != nullptr) return AsNode(column);
    return WriteOutColumns(inner, get_tle_by_resno(inner->targetList, column->varattno)->expr,
                           levels);
  });
}

}  // namespace columnar::views
