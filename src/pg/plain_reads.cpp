#include "pg/plain_reads.h"

#include "pg/nodes.h"

namespace columnar::pg {
namespace {

bool IsPlain(const void* expression);

[[gnu::hot]] bool ArePlain(const List* expressions) {
  for (const Node* expression : Each<Node*>(expressions)) {
    if (!IsPlain(expression)) return false;
  }
  return true;
}

// For what is not in nearly every statement.
bool IsPlainRarely(Node* node) {
  const auto may_matter = [](Oid function, void*) {
    return function >= FirstUnpinnedObjectId || func_volatile(function) == PROVOLATILE_VOLATILE;
  };
  return !AnyNode(node, [&](Node* part) {
    return IsA(part, CoerceToDomain) || check_functions_in_node(part, may_matter, nullptr);
  });
}

[[gnu::hot]] bool IsPlain(const void* expression) {
  Node* node = AsNode(expression);
  if (node == nullptr || IsA(node, Var) || IsA(node, Const) || IsA(node, Param) ||
      IsA(node, RangeTblRef)) {
    return true;
  }
  if (IsA(node, TargetEntry)) return IsPlain(castNode(TargetEntry, node)->expr);
  if (!IsA(node, OpExpr)) return IsPlainRarely(node);
  check_stack_depth();
  return castNode(OpExpr, node)->opno < FirstUnpinnedObjectId &&
         ArePlain(castNode(OpExpr, node)->args);
}

[[gnu::hot]] bool IsPlainEntry(const RangeTblEntry* entry) {
  if (entry->rtekind == RTE_JOIN) return true;
  if (entry->rtekind != RTE_RELATION || entry->securityQuals != NIL ||
      entry->tablesample != nullptr) {
    return false;
  }
  Relation table = RelationIdGetRelation(entry->relid);
  if (table == nullptr) return false;
  const bool is_plain = table->rd_rel->relam == HEAP_TABLE_AM_OID && !table->rd_rel->relhassubclass;
  RelationClose(table);
  return is_plain;
}

}  // namespace

[[gnu::hot]] bool IsPlainRead(const Query* query) {
  if (query->commandType != CMD_SELECT || query->hasAggs || query->hasSubLinks ||
      query->cteList != NIL || query->groupClause != NIL || query->groupingSets != NIL ||
      query->havingQual != nullptr || query->distinctClause != NIL || query->rowMarks != NIL ||
      query->windowClause != NIL) {
    return false;
  }
  for (const RangeTblEntry* entry : Each<RangeTblEntry*>(query->rtable)) {
    if (!IsPlainEntry(entry)) return false;
  }
  return ArePlain(query->targetList) && ArePlain(query->jointree->fromlist) &&
         IsPlain(query->jointree->quals) && IsPlain(query->limitCount) &&
         IsPlain(query->limitOffset);
}

}  // namespace columnar::pg
