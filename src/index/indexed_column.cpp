#include "index/indexed_column.h"

#include <algorithm>

#include "index/index_options.h"
#include "index/match_catalog.h"
#include "index/searched_text.h"
#include "pg/guard.h"

namespace columnar {
namespace {

bool IndexIsIn(IndexState state, Oid index) {
  HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
  if (!HeapTupleIsValid(tuple)) return false;
  const auto* row = reinterpret_cast<Form_pg_index>(GETSTRUCT(tuple));
  const bool is_in = state == IndexState::kValid ? row->indisvalid : row->indislive;
  ReleaseSysCache(tuple);
  return is_in;
}

}  // namespace

bool IsInvertedIndex(Oid relation) {
  return pg::Call([&] {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
    if (!HeapTupleIsValid(tuple)) return false;
    const Oid method = reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple))->relam;
    ReleaseSysCache(tuple);
    if (method < FirstUnpinnedObjectId) return false;
    tuple = SearchSysCache1(AMOID, ObjectIdGetDatum(method));
    if (!HeapTupleIsValid(tuple)) return false;
    const Oid handler = reinterpret_cast<Form_pg_am>(GETSTRUCT(tuple))->amhandler;
    ReleaseSysCache(tuple);
    return HasSymbol(handler, "columnar_inverted_handler");
  });
}

std::vector<Oid> LockInvertedIndexes(Relation table, IndexState state, LOCKMODE lock) {
  std::vector<Oid> indexes;
  if (!table->rd_rel->relhasindex) return indexes;
  List* all = pg::Call([&] { return RelationGetIndexList(table); });
  for (int i = 0; i < list_length(all); ++i) {
    const Oid index = list_nth_oid(all, i);
    const bool wanted = IsInvertedIndex(index) && pg::Call([&] {
                          if (!IndexIsIn(state, index)) return false;
                          LockRelationOid(index, lock);
                          // After a rewrite, it holds the old table's parts until its turn comes.
                          return state == IndexState::kLive || !ReindexIsProcessingIndex(index);
                        });
    if (wanted) indexes.push_back(index);
  }
  list_free(all);
  return indexes;
}

std::vector<IndexedColumn> ColumnsOfIndex(Relation table, Relation index) {
  List* expressions = pg::Call([&] { return RelationGetIndexExpressions(index); });
  std::vector<IndexedColumn> columns;
  for (int position = 0, next_expression = 0; position < index->rd_index->indnkeyatts; ++position) {
    std::optional<ColumnPath> path = ColumnPath{index->rd_index->indkey.values[position], {}};
    if (path->column == InvalidAttrNumber) {
      path = ColumnPathOf(static_cast<Expr*>(list_nth(expressions, next_expression++)));
    }
    if (!path || path->column <= 0) continue;

    IndexedColumn& column = columns.emplace_back();
    column.index = RelationGetRelid(index);
    column.index_name = RelationGetRelationName(index);
    column.position = position;
    column.path = std::move(*path);
    const FormData_pg_attribute& attribute =
        *TupleDescAttr(RelationGetDescr(table), column.path.column - 1);
    pg::Call([&] {
      column.type = getBaseType(attribute.atttypid);
      column.storage = ColumnType::Of(attribute);
    });
    if (column.type == TEXTOID || column.type == VARCHAROID || !column.path.keys.empty()) {
      column.type = TEXTOID;
      column.storage = {ValueKind::kBytes, -1};
      column.spec = TextSpecOf(index);
    } else if (column.type == JSONBOID && IsSearchableEncoding()) {
      column.spec = TextSpecOf(index);
      column.spec.has_documents = true;
    }
    column.fingerprint = column.spec.Fingerprint();
  }
  return columns;
}

const IndexedColumn* FindIndexedColumn(const std::vector<IndexedColumn>& columns,
                                       const ColumnPath& path) {
  const auto merit = [&](const IndexedColumn& column) {
    if (column.path == path) return 2 + column.spec.HasPositions();
    return column.path.column == path.column && column.spec.has_documents ? 1 : 0;
  };
  const auto best = std::ranges::max_element(columns, {}, merit);
  return best != columns.end() && merit(*best) > 0 ? &*best : nullptr;
}

std::vector<IndexedColumn> IndexedColumnsOf(Relation table, IndexState state, LOCKMODE lock) {
  std::vector<IndexedColumn> columns;
  for (const Oid index : LockInvertedIndexes(table, state, lock)) {
    for (IndexedColumn& column : ColumnsOfIndex(table, IndexHandle(index).get())) {
      columns.push_back(std::move(column));
    }
  }
  return columns;
}

IndexHandle::IndexHandle(Oid index) : index_(pg::Call([&] { return index_open(index, NoLock); })) {}

// Also while unwinding: it takes no lock, and columnar.verify goes on after an error.
IndexHandle::~IndexHandle() { index_close(index_, NoLock); }

}  // namespace columnar
