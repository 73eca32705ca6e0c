#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "storage/row_id.h"
#include "storage/stamp.h"

namespace columnar {

struct Metapage;

// A segment's stored entry in the directory.
struct SegmentEntry {
  enum Flag : uint16_t {
    kCompacted = 1,        // `created` copied the rows rather than inserted them
    kExpired = 2,          // `removed` deleted the rows rather than copied them
    kHasTimelessRows = 4,  // some row's time is NULL or infinite, or there is no time column
    kCopiesTail = 8,       // the tail may still have its rows too
  };

  uint64_t id = 0;  // also names its blob, and its parts in inverted indexes
  Stamp created;
  Stamp removed;
  RowId min_row_id = 0;
  RowId max_row_id = 0;
  // Over the finite values of `time_column`, in microseconds unless it is an integer; min > max if
  // there are none.
  int64_t min_time = INT64_MAX;
  int64_t max_time = INT64_MIN;
  uint64_t stored_bytes = 0;
  uint64_t raw_bytes = 0;
  // Rows that merges of segments have written on the way to this one, its own included.
  uint64_t rewritten_rows = 0;
  TimestampTz written_at = 0;
  uint32_t rows = 0;
  uint32_t blocks = 0;
  AttrNumber time_column = InvalidAttrNumber;
  uint16_t flags = 0;
  // How many merges of segments lie behind it: 0 if it came from a load or from the tail.
  uint16_t level = 0;
  uint16_t reserved = 0;
  // If it has a ledger (storage/ledger.h), the oldest xid in that. Version 1 ends before this.
  TransactionId ledger_xmin = InvalidTransactionId;
  // Of a compaction's output: the transaction that inserted all its rows, if there is just one.
  TransactionId inserter = InvalidTransactionId;

  bool Has(Flag flag) const { return (flags & flag) != 0; }
  bool HasLedger() const { return TransactionIdIsValid(ledger_xmin); }
  // A small load's, which group commit joins with others.
  bool IsFragment() const { return !Has(kCompacted) && rows < 8192 && raw_bytes < (4 << 20); }
  IdRange ids() const { return {min_row_id, max_row_id + 1}; }
  // The stamps of its rows. A compaction's must never decide who sees them.
  Stamp inserted() const {
    if (!Has(kCompacted)) return created;
    return (TransactionIdIsValid(inserter) ? Stamp{inserter} : created).Frozen();
  }
  TransactionId SoleInserter() const { return Has(kCompacted) ? inserter : created.OriginalXid(); }
  Stamp expired() const { return Has(kExpired) ? removed : Stamp{}; }
};

// Every entry of a table's directory, whether visible or not, ordered by first row id.
class Directory {
 public:
  // Cached by the backend until `meta` shows a change.
  static std::shared_ptr<const Directory> Of(Relation table, const Metapage& meta);

  const std::vector<SegmentEntry>& entries() const { return entries_; }

  // Calls `visit` with each entry whose id range holds `id`, until it returns true.
  template <typename Visit>
  bool AnyCovering(RowId id, Visit&& visit) const {
    for (size_t i = CountStartingBy(id); i > 0 && highest_id_so_far_[i - 1] >= id; --i) {
      if (entries_[i - 1].max_row_id >= id && visit(entries_[i - 1])) return true;
    }
    return false;
  }

 private:
  size_t CountStartingBy(RowId id) const;

  uint64_t incarnation_ = 0;
  uint64_t version_ = 0;
  std::vector<SegmentEntry> entries_;
  std::vector<RowId> highest_id_so_far_;
};

// Adds the entry of a new segment.
void PutSegmentEntry(Relation table, const SegmentEntry& entry);
// Atomically lets `update` change an entry, and stores it if that returns true. It runs with a page
// locked. Returns false too if the entry is gone.
bool UpdateSegmentEntry(Relation table, uint64_t id,
                        const std::function<bool(SegmentEntry&)>& update);
void RemoveSegmentEntry(Relation table, uint64_t id);

// Whether an old snapshot would keep more fragments from being freed once they are joined. Rows
// that go through the tail need not wait for it.
bool IsReclaimHeldBack(Relation table);

}  // namespace columnar
