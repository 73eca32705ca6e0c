#pragma once

// Headers and version differences that table options, administration and the workers need.

#include "pg/postgres.h"

// clang-format off
extern "C" {
#include <catalog/pg_publication.h>
#include <commands/copy.h>
}
// clang-format on

namespace columnar::pg {

// Whether a partitioned table can name the access method of its future partitions.
inline constexpr bool kPartitionedTablesHaveAccessMethod = PG_VERSION_NUM >= 170000;

inline bool CurrentUserOwnsRelation(Oid relation) {
#if PG_VERSION_NUM >= 160000
  return object_ownercheck(RelationRelationId, relation, GetUserId());
#else
  return pg_class_ownercheck(relation, GetUserId());
#endif
}

inline bool CurrentUserOwnsDatabase(Oid database) {
#if PG_VERSION_NUM >= 160000
  return object_ownercheck(DatabaseRelationId, database, GetUserId());
#else
  return pg_database_ownercheck(database, GetUserId());
#endif
}

// Whether the current user may VACUUM the relation.
inline bool CurrentUserMaintains(Oid relation) {
#if PG_VERSION_NUM >= 170000
  if (pg_class_aclcheck(relation, GetUserId(), ACL_MAINTAIN) == ACLCHECK_OK) return true;
#endif
  return CurrentUserOwnsRelation(relation) || CurrentUserOwnsDatabase(MyDatabaseId);
}

// Adds `table` to the range table, and raises an error unless the user may insert into the columns
// that a COPY with this list of names would.
inline void AddInsertTarget(ParseState* state, Relation table, List* names) {
  const List* numbers = CopyGetAttnums(RelationGetDescr(table), table, names);
  Bitmapset* columns = nullptr;
  for (int i = 0; i < list_length(numbers); ++i) {
    columns =
        bms_add_member(columns, list_nth_int(numbers, i) - FirstLowInvalidHeapAttributeNumber);
  }
  ParseNamespaceItem* item =
      addRangeTableEntryForRelation(state, table, RowExclusiveLock, nullptr, false, false);
#if PG_VERSION_NUM >= 160000
  item->p_perminfo->requiredPerms = ACL_INSERT;
  item->p_perminfo->insertedCols = columns;
  ExecCheckPermissions(state->p_rtable, state->p_rteperminfos, true);
#else
  item->p_rte->requiredPerms = ACL_INSERT;
  item->p_rte->insertedCols = columns;
  ExecCheckRTPerms(state->p_rtable, true);
#endif
}

// For a process that must not be ended by what a database's settings say about its clients.
inline void DisableTransactionTimeout() {
#if PG_VERSION_NUM >= 170000
  SetConfigOption("transaction_timeout", "0", PGC_SUSET, PGC_S_OVERRIDE);
#endif
}

}  // namespace columnar::pg
