#pragma once

// What the catalogs say about a table's inverted indexes. Everything throws rather than jumps.

#include <string>
#include <vector>

#include "index/column_path.h"
#include "table/column_type.h"
#include "text/part/part_spec.h"

namespace columnar {

// One key of an inverted index.
struct IndexedColumn {
  Oid index = InvalidOid;
  std::string index_name;
  int position = 0;  // among the index's keys
  ColumnPath path;
  Oid type = InvalidOid;  // without domains; text for varchar and for a jsonb key
  ColumnType storage;
  PartSpec spec;
  uint64_t fingerprint = 0;
};

enum class IndexState : uint8_t {
  kValid,  // for queries
  kLive,   // for writers: also those being built or dropped
};

bool IsInvertedIndex(Oid relation);

// The table's inverted indexes in order of OID, locked until the transaction ends.
std::vector<Oid> LockInvertedIndexes(Relation table, IndexState state, LOCKMODE lock);

// Leaves out keys that an inverted index cannot have.
std::vector<IndexedColumn> ColumnsOfIndex(Relation table, Relation index);
std::vector<IndexedColumn> IndexedColumnsOf(Relation table, IndexState state, LOCKMODE lock);

// The best for a path: its own, or else that of its whole jsonb column. Null if there is none. The
// indexes of one path agree on everything but positions.
const IndexedColumn* FindIndexedColumn(const std::vector<IndexedColumn>& columns,
                                       const ColumnPath& path);

// Keeps an index that is already locked open for a scope.
class IndexHandle {
 public:
  explicit IndexHandle(Oid index);
  IndexHandle(const IndexHandle&) = delete;
  IndexHandle& operator=(const IndexHandle&) = delete;
  ~IndexHandle();

  Relation get() const { return index_; }

 private:
  Relation index_;
};

}  // namespace columnar
