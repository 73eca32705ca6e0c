#include "index/index_rules.h"

#include <cstring>

#include "index/indexed_column.h"
#include "index/searched_text.h"
#include "pg/guard.h"
#include "pg/hooks.h"
#include "table/access_method.h"

namespace columnar {
namespace {

// The statement has locked the relation, if it exists.
Oid FindChangedRelation(const RangeVar* name) {
  return pg::Call([&] {
    CommandCounterIncrement();
    return RangeVarGetRelid(name, NoLock, /*missing_ok=*/true);
  });
}

// A partitioned index is never built.
void CheckCreatedIndex(const IndexStmt* statement) {
  const Oid oid = FindChangedRelation(statement->relation);
  if (pg::Call([&] { return get_rel_relkind(oid); }) != RELKIND_PARTITIONED_TABLE) return;
  Relation table = pg::Call([&] { return table_open(oid, AccessShareLock); });
  for (const Oid index : LockInvertedIndexes(table, IndexState::kLive, AccessShareLock)) {
    const IndexHandle handle(index);
    CheckIndexDefinition(table, handle.get());
    CheckIndexesAgree(table, handle.get());
  }
  pg::Call([&] { table_close(table, NoLock); });
}

void CheckAlteredIndex(const AlterTableStmt* statement) {
  const Oid index = FindChangedRelation(statement->relation);
  if (!IsInvertedIndex(index)) return;
  const IndexHandle handle(index);
  Relation table =
      pg::Call([&] { return table_open(handle.get()->rd_index->indrelid, AccessShareLock); });
  CheckIndexesAgree(table, handle.get());
  pg::Call([&] {
    // Cached plans are bound to the old parser, and depend only on the table.
    CacheInvalidateRelcache(table);
    table_close(table, NoLock);
  });
}

bool ChangesRelationOptions(const AlterTableStmt* statement) {
  for (int i = 0; i < list_length(statement->cmds); ++i) {
    const AlterTableType change = list_nth_node(AlterTableCmd, statement->cmds, i)->subtype;
    if (change == AT_SetRelOptions || change == AT_ResetRelOptions) return true;
  }
  return false;
}

void RunUtilityUnderIndexRules(const pg::UtilityCall& call) {
  // Other statements, such as COMMIT, may free their own tree.
  Node* statement = call.statement();
  const bool creates = IsA(statement, IndexStmt) &&
                       std::strcmp(castNode(IndexStmt, statement)->accessMethod, "inverted") == 0;
  const bool alters =
      IsA(statement, AlterTableStmt) && ChangesRelationOptions(castNode(AlterTableStmt, statement));
  call.Run();
  if (creates) CheckCreatedIndex(castNode(IndexStmt, statement));
  if (alters) CheckAlteredIndex(castNode(AlterTableStmt, statement));
}

}  // namespace

void CheckIndexDefinition(Relation table, Relation index) {
  if (pg::Call([&] { return RelationGetIndexPredicate(index); }) != NIL) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED, "an inverted index cannot have a WHERE clause");
  }
  const std::vector<IndexedColumn> columns = ColumnsOfIndex(table, index);
  if (std::ssize(columns) != index->rd_index->indnkeyatts) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                "an inverted index can only cover columns and keys of jsonb columns")
        .Hint(
            "Write a key as (attributes->>'key'). Put any other expression in a stored "
            "generated column.");
  }
  for (const IndexedColumn& column : columns) {
    if (column.spec.analysis) RequireSearchableEncoding();
  }
}

void CheckIndexesAgree(Relation table, Relation index) {
  const std::vector<IndexedColumn> all =
      IndexedColumnsOf(table, IndexState::kValid, AccessShareLock);
  for (const IndexedColumn& column : ColumnsOfIndex(table, index)) {
    for (const IndexedColumn& other : all) {
      if (other.path != column.path || !other.spec.analysis || !column.spec.analysis ||
          other.spec.analysis == column.spec.analysis) {
        continue;
      }
      throw Error(ERRCODE_INVALID_OBJECT_DEFINITION,
                  Format("inverted indexes \"%s\" and \"%s\" tokenize the same column differently",
                         other.index_name.c_str(), column.index_name.c_str()))
          .Detail("One has " + other.spec.analysis->ToString() + ", and the other " +
                  column.spec.analysis->ToString() + ".")
          .Hint("Keep one index, and change its options with ALTER INDEX.");
    }
  }
}

// It is not refused, because a partition or a table that was columnar once may have such an index,
// and its dump must restore.
void WarnUnlessColumnar(Relation table, Relation index) {
  if (IsColumnar(table)) return;
  pg::Report(
      WARNING,
      Format("inverted index \"%s\" will not speed up searches", RelationGetRelationName(index)),
      Format("Table \"%s\" is not columnar, so the index only sets the parser.",
             RelationGetRelationName(table)),
      "Make the table USING columnar, or use an index USING gin (column match_ops).");
}

void InstallIndexRules() { pg::AroundUtility(pg::Phase::kSearch, RunUtilityUnderIndexRules); }

}  // namespace columnar
