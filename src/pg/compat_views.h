#pragma once

// Headers and version differences that continuous views need.

#include "pg/compat_rewrite.h"
#include "pg/compat_upkeep.h"
#include "pg/postgres.h"

// clang-format off
extern "C" {
#include <catalog/pg_depend.h>
#include <catalog/pg_language.h>
#include <catalog/pg_policy.h>
#include <catalog/pg_rewrite.h>
#include <catalog/toasting.h>
#include <commands/cluster.h>
#include <commands/view.h>
#include <executor/tstoreReceiver.h>
#include <parser/parse_clause.h>
#include <parser/parse_utilcmd.h>
#include <partitioning/partbounds.h>
#include <replication/logicalworker.h>
#include <rewrite/rewriteDefine.h>
#include <rewrite/rewriteSupport.h>
#include <rewrite/rowsecurity.h>
#include <tcop/pquery.h>
#include <utils/expandeddatum.h>
#include <utils/queryenvironment.h>
}
// clang-format on

namespace columnar::pg {

// Gives a view's stored query the same form in every version: its own tables first in the range
// table, and grouped expressions written out.
inline void NormalizeStoredQuery(Query* query) {
#if PG_VERSION_NUM < 160000
  query->rtable = list_delete_first_n(query->rtable, 2);  // OLD and NEW
  OffsetVarNodes(reinterpret_cast<Node*>(query), -2, 0);
#elif PG_VERSION_NUM >= 180000
  if (!query->hasGroupRTE) return;
  query->targetList = reinterpret_cast<List*>(
      flatten_group_exprs(nullptr, query, reinterpret_cast<Node*>(query->targetList)));
  query->havingQual = flatten_group_exprs(nullptr, query, query->havingQual);
  query->rtable = list_delete_last(query->rtable);
  query->hasGroupRTE = false;
#else
  (void)query;
#endif
}

// Writes out the columns of joins and, since PostgreSQL 18, the grouped expressions.
inline void WriteOutAliases(Query* query) {
#if PG_VERSION_NUM >= 180000
  NormalizeStoredQuery(query);
#endif
  const auto flatten = [&](void* node) {
#if PG_VERSION_NUM >= 160000
    return flatten_join_alias_vars(nullptr, query, static_cast<Node*>(node));
#else
    return flatten_join_alias_vars(query, static_cast<Node*>(node));
#endif
  };
  query->targetList = reinterpret_cast<List*>(flatten(query->targetList));
  query->havingQual = flatten(query->havingQual);
  query->jointree = reinterpret_cast<FromExpr*>(flatten(query->jointree));
}

// Makes `entry`, a table of `from`, the whole range table of `to`, with the rights that it needs.
inline void MoveTableEntry([[maybe_unused]] Query* from, RangeTblEntry* entry, Query* to) {
  auto* copy = static_cast<RangeTblEntry*>(copyObjectImpl(entry));
  to->rtable = lappend(NIL, copy);
#if PG_VERSION_NUM >= 160000
  to->rteperminfos = lappend(NIL, copyObjectImpl(getRTEPermissionInfo(from->rteperminfos, entry)));
  copy->perminfoindex = 1;
#endif
}

// Members are offset by FirstLowInvalidHeapAttributeNumber.
inline Bitmapset* SelectedColumns([[maybe_unused]] Query* query, RangeTblEntry* entry) {
#if PG_VERSION_NUM >= 160000
  return getRTEPermissionInfo(query->rteperminfos, entry)->selectedCols;
#else
  return entry->selectedCols;
#endif
}

// Makes `relation` the whole range table of `query`.
inline void SetOnlyRelation(Query* query, Relation relation, AclMode required) {
  ParseState* state = make_parsestate(nullptr);
  ParseNamespaceItem* item =
      addRangeTableEntryForRelation(state, relation, AccessShareLock, nullptr, true, true);
  query->rtable = state->p_rtable;
#if PG_VERSION_NUM >= 160000
  item->p_perminfo->requiredPerms = required;
  query->rteperminfos = state->p_rteperminfos;
#else
  item->p_rte->requiredPerms = required;
#endif
}

inline void RunExecutorToEnd(QueryDesc* query) {
#if PG_VERSION_NUM >= 180000
  ExecutorRun(query, ForwardScanDirection, 0);
#else
  ExecutorRun(query, ForwardScanDirection, 0, true);
#endif
}

inline AclResult CheckExecutePrivilege(Oid function) {
#if PG_VERSION_NUM >= 160000
  return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE);
#else
  return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE);
#endif
}

inline bool CurrentUserOwnsSchema(Oid schema) {
#if PG_VERSION_NUM >= 160000
  return object_ownercheck(NamespaceRelationId, schema, GetUserId());
#else
  return pg_namespace_ownercheck(schema, GetUserId());
#endif
}

inline bool MayCreateInSchema(Oid schema, Oid role) {
#if PG_VERSION_NUM >= 160000
  return object_aclcheck(NamespaceRelationId, schema, role, ACL_CREATE) == ACLCHECK_OK;
#else
  return pg_namespace_aclcheck(schema, role, ACL_CREATE) == ACLCHECK_OK;
#endif
}

inline MinimalTuple FormMinimalTuple(TupleDesc type, Datum* values, bool* nulls) {
#if PG_VERSION_NUM >= 180000
  return heap_form_minimal_tuple(type, values, nulls, 0);
#else
  return heap_form_minimal_tuple(type, values, nulls);
#endif
}

// A row has no values for these.
inline bool HasVirtualColumns([[maybe_unused]] Relation table) {
#if PG_VERSION_NUM >= 180000
  return table->rd_att->constr != nullptr && table->rd_att->constr->has_generated_virtual;
#else
  return false;
#endif
}

// As VACUUM FULL does, keeping what any snapshot can see.
inline void RewriteTable(Oid table) {
  ClusterParams parameters = {0};
#if PG_VERSION_NUM >= 180000
  cluster_rel(table_open(table, AccessExclusiveLock), InvalidOid, &parameters);
#else
  cluster_rel(table, InvalidOid, &parameters);
#endif
}

// Whether the command recomputes a generated column.
inline bool SetsGenerationExpression([[maybe_unused]] const AlterTableCmd& command) {
#if PG_VERSION_NUM >= 170000
  return command.subtype == AT_SetExpression;
#else
  return false;
#endif
}

inline void RelationNotOwned(Oid relation) {
  aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(relation)),
                 get_rel_name(relation));
}

}  // namespace columnar::pg
