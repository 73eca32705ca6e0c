#include "table/read/row_version.h"

#include "pg/guard.h"
#include "storage/visibility.h"

namespace columnar {
namespace {

bool SatisfiesDirty(const RowVersion& version, Snapshot snapshot) {
  snapshot->xmin = snapshot->xmax = InvalidTransactionId;
  snapshot->speculativeToken = 0;
  const Outcome inserted = OutcomeOf(version.inserted.xid);
  if (inserted == Outcome::kAborted) return false;
  if (inserted == Outcome::kRunning) {
    snapshot->xmin = version.inserted.xid;
    snapshot->speculativeToken = version.speculative_token;
    return true;
  }
  const Outcome deleted = OutcomeOf(version.deleted.xid);
  if (deleted == Outcome::kRunning) snapshot->xmax = version.deleted.xid;
  return deleted == Outcome::kRunning || deleted == Outcome::kAborted;
}

bool IsNonVacuumable(const RowVersion& version, Snapshot snapshot) {
  const TransactionId deleter = version.deleted.xid;
  if (!Stands(version.inserted) || deleter == FrozenTransactionId) return false;
  return OutcomeOf(deleter) != Outcome::kCommitted ||
         !pg::Call([&] { return GlobalVisTestIsRemovableXid(snapshot->vistest, deleter); });
}

}  // namespace

bool Satisfies(const RowVersion& version, Snapshot snapshot) {
  switch (snapshot->snapshot_type) {
    case SNAPSHOT_MVCC:
      return Sees(snapshot, version.inserted) && !Sees(snapshot, version.deleted);
    case SNAPSHOT_ANY:
      return true;
    case SNAPSHOT_SELF:
      return HasTakenEffect(version.inserted) && !HasTakenEffect(version.deleted);
    case SNAPSHOT_DIRTY:
      return SatisfiesDirty(version, snapshot);
    case SNAPSHOT_NON_VACUUMABLE:
      return IsNonVacuumable(version, snapshot);
    default:
      throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                  "columnar tables cannot be read during logical decoding");
  }
}

bool TracksConflicts(Relation table, Snapshot snapshot) {
  return IsolationIsSerializable() &&
         pg::Call([&] { return CheckForSerializableConflictOutNeeded(table, snapshot); });
}

void NoteIfUnseen(Relation table, Snapshot snapshot, Stamp write) {
  if (!write.IsSet() || Sees(snapshot, write)) return;
  const Outcome outcome = OutcomeOf(write.xid);
  if (outcome == Outcome::kAborted || outcome == Outcome::kOwn) return;
  pg::Call([&] {
    const TransactionId writer = SubTransGetTopmostTransaction(write.xid);
    if (!TransactionIdPrecedes(writer, TransactionXmin)) {
      CheckForSerializableConflictOut(table, writer, snapshot);
    }
  });
}

}  // namespace columnar
