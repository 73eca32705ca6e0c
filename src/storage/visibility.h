#pragma once

#include "storage/directory.h"
#include "storage/stamp.h"

namespace columnar {

enum class Outcome { kAborted, kRunning, kOwn, kCommitted };

// An invalid xid counts as aborted.
Outcome OutcomeOf(TransactionId xid);
// Saves OutcomeOf the lookup.
void NoteCommitted(TransactionId xid);
// At the end of each transaction, since xids are given again after a wraparound.
void ForgetOutcomes();

// Whether it has happened or may yet.
inline bool Stands(Stamp stamp) {
  return stamp.IsSet() && OutcomeOf(stamp.xid) != Outcome::kAborted;
}
// Whether it has committed, or is this transaction's.
inline bool HasTakenEffect(Stamp stamp) {
  const Outcome outcome = OutcomeOf(stamp.xid);
  return outcome == Outcome::kCommitted || outcome == Outcome::kOwn;
}
inline bool IsAborted(Stamp stamp) { return stamp.IsSet() && !Stands(stamp); }
bool CommittedBefore(Stamp stamp, TransactionId horizon);
// `snapshot` is MVCC.
bool Sees(Snapshot snapshot, Stamp stamp);

// A compaction leaves two copies of each row for a while. This says which of them a reader uses;
// that one is not reclaimed under it.
class CopyRule {
 public:
  // An MVCC snapshot uses the output of the compactions that it sees, and any other is Current().
  static CopyRule For(Snapshot snapshot);
  // Uses the output of the compactions that all of this backend's snapshots see.
  static CopyRule Current();
  // Uses the copies that tell all that any snapshot may still need. Nobody must be reclaiming.
  static CopyRule ForEverybody(Relation table);
  static CopyRule Before(TransactionId horizon) { return {nullptr, horizon}; }

  TransactionId horizon() const { return horizon_; }

  // Whether a compaction or an expiry lies in the reader's past.
  bool IsDone(Stamp stamp) const {
    if (!stamp.IsSet()) return false;
    return snapshot_ != nullptr ? Sees(snapshot_, stamp) : CommittedBefore(stamp, horizon_);
  }
  bool Uses(const SegmentEntry& segment) const {
    return !IsDone(segment.removed) &&
           (segment.Has(SegmentEntry::kCompacted) ? IsDone(segment.created)
                                                  : Stands(segment.created));
  }
  // Whether the reader uses the tail's copy of rows that are now only in this segment.
  bool UsesLedgerOf(const SegmentEntry& segment) const {
    return segment.HasLedger() && !IsDone(segment.created);
  }

 private:
  CopyRule(Snapshot snapshot, TransactionId horizon) : snapshot_(snapshot), horizon_(horizon) {}

  Snapshot snapshot_;
  TransactionId horizon_;
};

}  // namespace columnar
