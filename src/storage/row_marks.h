#pragma once

// Deletes, update links and row locks, in a tree by row id. Read a row's mark before the row: a
// mark is removed after the last copy of its row.

#include <functional>
#include <vector>

#include "storage/stamp.h"
#include "storage/tree.h"

namespace columnar {

struct RowLock {
  TransactionId xid = InvalidTransactionId;
  uint32_t mode = LockTupleKeyShare;  // a LockTupleMode

  bool operator==(const RowLock&) const = default;
};

// The start of a stored mark. Its locks follow.
struct RowDeletion {
  enum Flag : uint16_t { kLeftPartition = 1 };

  Stamp stamp;
  RowId successor = kNoRowId;  // the new version, if it is an update
  uint16_t mode = LockTupleExclusive;
  uint16_t flags = 0;
  // Where the deleter found the row, which saves scans looking for it. Segment 0 is the tail.
  uint32_t position = 0;
  uint64_t segment = 0;

  bool operator==(const RowDeletion&) const = default;
};

struct RowMark {
  static constexpr size_t kMaxLocks =
      (TreePage::kMaxValueBytes - sizeof(RowDeletion)) / sizeof(RowLock);

  RowDeletion deletion;
  std::vector<RowLock> locks;

  // Drops an aborted deletion, and the locks of transactions that have ended.
  void DropSettled();
  bool IsBlank() const { return !deletion.stamp.IsSet() && locks.empty(); }
  bool operator==(const RowMark&) const = default;
};

// Blank if the row has none. What has settled may still be in it.
RowMark MarkOf(Relation table, RowId id);
// Has no stamp if the row has no mark.
RowDeletion DeletionOf(Relation table, RowId id);
// Only its stamp. Quick for a row that this backend has lately found deleted.
Stamp DeleterOf(Relation table, const Metapage& meta, RowId id);

// Atomically lets `update` change a row's mark, which it is given without what has settled. It
// returns whether to store the result. It runs with a page locked, and may be called again.
void UpdateMark(Relation table, RowId id, const std::function<bool(RowMark&)>& update);

// Goes up with each UpdateMark of the table, before that returns, and with those of some other
// tables. It is not stored, and replay does not move it.
uint64_t CountMarkChanges(Relation table);
void InitMarkChanges();

// Like UpdateMark, for each mark in `range`. `revise` must not add locks, nor change who sees a
// stored row. A blank mark is removed.
void ReviseMarks(Relation table, IdRange range,
                 const std::function<void(RowId id, RowMark& mark)>& revise);

double EstimateDeletedRows(Relation table);

struct StoredMark {
  RowId id = 0;
  std::string_view value;

  Stamp deleted() const { return LoadRecord<Stamp>(value); }
  RowMark Load() const;
};

class MarkCursor {
 public:
  MarkCursor(Relation table, IdRange range)
      : cursor_(Tree(table, TreeId::kMarks), {range.begin}, {range.end}) {}

  // Valid until the next call.
  std::optional<StoredMark> Next() {
    const auto entry = cursor_.Next();
    if (!entry) return std::nullopt;
    return StoredMark{entry->key.major, entry->value};
  }
  void SkipTo(RowId id) { cursor_.SkipTo({id}); }

 private:
  TreeCursor cursor_;
};

}  // namespace columnar
