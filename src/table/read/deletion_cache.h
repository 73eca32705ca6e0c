#pragma once

#include <memory>

#include "storage/metapage.h"
#include "table/table_reader.h"

namespace columnar {

// Deleted rows stay in a segment until they are many, and each scan would read all their marks
// before it could begin. So a backend remembers what it found, until a row of the table is next
// marked. This is one MVCC reader's use of that memory.
class DeletionCache {
 public:
  // After the snapshot and any predicate lock are taken, and before a mark is read.
  DeletionCache(Relation table, const Metapage& meta, Snapshot snapshot);

  // Must be told of the deleter of each mark that the reader meets.
  void Note(Stamp deleter, bool is_seen);

  // The pointer is null if no row is deleted.
  std::optional<std::shared_ptr<const DeletedRows>> Find(uint64_t segment) const;
  void Keep(uint64_t segment, std::shared_ptr<const DeletedRows> rows) const;

 private:
  Oid table_;
  uint64_t incarnation_;
  uint64_t mark_changes_;
  uint64_t snapshot_xmin_;
  // Whether every deleter so far has aborted, or has committed and is seen.
  bool is_settled_ = true;
  TransactionId newest_deleter_ = InvalidTransactionId;
};

}  // namespace columnar
