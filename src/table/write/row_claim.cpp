#include "table/write/row_claim.h"

#include <algorithm>
#include <array>

#include "pg/fault_point.h"

namespace columnar {
namespace {

// The modes ascend from KEY SHARE (0) to UPDATE (3).
bool ModesConflict(uint32_t a, uint32_t b) { return a + b >= LockTupleExclusive; }

bool IsOwnXid(TransactionId xid) { return TransactionIdIsCurrentTransactionId(xid); }

// Keeps the place in the line for a row, so that later claims cannot starve a waiting one.
class RowQueue {
 public:
  RowQueue(Relation table, RowId id, LockTupleMode mode)
      : table_(table), tid_(TidOf(id)), lock_mode_(kLockModes[mode]) {}
  RowQueue(const RowQueue&) = delete;
  RowQueue& operator=(const RowQueue&) = delete;
  ~RowQueue() {
    if (is_joined_ && !pg::IsUnwinding()) UnlockTuple(table_, &tid_, lock_mode_);
  }

  void Join() {
    if (!is_joined_) pg::Call([&] { LockTuple(table_, &tid_, lock_mode_); });
    is_joined_ = true;
  }
  void WaitFor(TransactionId xid, XLTW_Oper operation) {
    pg::Call([&] { XactLockTableWait(xid, table_, &tid_, operation); });
  }

 private:
  static constexpr std::array kLockModes = {AccessShareLock, RowShareLock, ExclusiveLock,
                                            AccessExclusiveLock};

  Relation table_;
  ItemPointerData tid_;
  LOCKMODE lock_mode_;
  bool is_joined_ = false;
};

struct ClaimAttempt : ClaimResult {
  TransactionId blocker = InvalidTransactionId;
  std::vector<RowLock> foreign_locks;
};

void JudgeDeletion(const RowClaim& claim, ClaimAttempt& attempt) {
  const RowDeletion& deletion = attempt.deletion;
  const Outcome outcome = OutcomeOf(deletion.stamp.xid);
  if (outcome == Outcome::kOwn) {
    attempt.result = deletion.stamp.cid >= claim.cid ? TM_SelfModified : TM_Invisible;
  } else if (outcome != Outcome::kAborted && ModesConflict(deletion.mode, claim.mode)) {
    const bool lives_on =
        deletion.successor != kNoRowId || (deletion.flags & RowDeletion::kLeftPartition) != 0;
    attempt.result = lives_on ? TM_Updated : TM_Deleted;
    if (outcome == Outcome::kRunning) attempt.blocker = deletion.stamp.xid;
  }
}

// Returns whether the mark has changed.
bool AddClaim(const RowClaim& claim, TransactionId xid, RowMark& mark, ClaimAttempt& attempt) {
  const auto own = std::find_if(mark.locks.begin(), mark.locks.end(),
                                [&](const RowLock& lock) { return lock.xid == xid; });
  if (claim.deletion) {
    mark.deletion = *claim.deletion;
    mark.deletion.stamp = {xid, claim.cid};
    mark.deletion.mode = std::max<uint32_t>(claim.mode, own == mark.locks.end() ? 0 : own->mode);
    return true;
  }
  if (std::ranges::any_of(mark.locks, [&](const RowLock& lock) {
        return lock.mode >= static_cast<uint32_t>(claim.mode) && IsOwnXid(lock.xid);
      })) {
    return false;
  }
  if (own != mark.locks.end()) {
    own->mode = claim.mode;
  } else if (mark.locks.size() < RowMark::kMaxLocks) {
    mark.locks.push_back({xid, claim.mode});
  } else {
    attempt.blocker = attempt.foreign_locks.at(0).xid;
    return false;
  }
  return true;
}

// `crosschecks` is whether the row passes the claim's crosscheck snapshot.
ClaimAttempt TryToClaim(Relation table, RowId id, Stamp expired, bool crosschecks,
                        const RowClaim& claim) {
  const TransactionId xid = pg::Call([] { return GetCurrentTransactionId(); });
  ClaimAttempt attempt;
  UpdateMark(table, id, [&](RowMark& mark) {
    attempt = {};
    attempt.deletion = mark.deletion.stamp.IsSet() ? mark.deletion : RowDeletion{expired};
    JudgeDeletion(claim, attempt);
    for (const RowLock& lock : mark.locks) {
      if (IsOwnXid(lock.xid)) {
        attempt.holds_lock = true;
        continue;
      }
      attempt.foreign_locks.push_back(lock);
      if (attempt.result == TM_Ok && ModesConflict(lock.mode, claim.mode)) {
        attempt.blocker = lock.xid;
      }
    }
    if (attempt.result != TM_Ok || TransactionIdIsValid(attempt.blocker)) return false;
    if (!crosschecks) attempt.result = TM_Updated;
    return crosschecks && AddClaim(claim, xid, mark, attempt);
  });
  return attempt;
}

// Retention stamps its segments and then looks for marks, so a claim marks and then looks for such
// stamps. Returns false, having taken back a deletion, if it finds one.
bool EscapesExpiry(Relation table, const TargetRow& row, const RowClaim& claim) {
  if (ReadMetapage(table).directory_version == row.locator.directory_version()) return true;
  const RowId id = row.locator.id();
  if (!RowLocator(table, id).Expiry(CopyRule::Current()).IsSet()) return true;
  if (claim.deletion) {
    UpdateMark(table, id, [](RowMark& mark) {
      mark.deletion = {};
      return true;
    });
  }
  return false;
}

// Returns false if the claim is not to wait.
bool WaitForBlocker(Relation table, const RowClaim& claim, const ClaimAttempt& attempt,
                    RowQueue& queue) {
  if (claim.wait == LockWaitSkip) return false;
  if (claim.wait == LockWaitError) {
    throw Error(
        ERRCODE_LOCK_NOT_AVAILABLE,
        Format("could not obtain lock on row in relation \"%s\"", RelationGetRelationName(table)));
  }
  // Those in the line may be waiting for the lock that this transaction has.
  if (!attempt.holds_lock && claim.operation != XLTW_LockUpdated) queue.Join();
  queue.WaitFor(attempt.blocker, claim.operation);
  return true;
}

// A key-share lock does not stop an update that keeps the key, so it has to hold the new versions.
TM_Result LockNewerVersions(Relation table, RowDeletion update, RowClaim claim) {
  claim.operation = XLTW_LockUpdated;
  claim.wait = LockWaitBlock;
  while (update.successor != kNoRowId && Stands(update.stamp)) {
    pg::CheckForInterrupts();
    const ClaimAttempt attempt = TryToClaim(table, update.successor, {}, true, claim);
    if (TransactionIdIsValid(attempt.blocker)) {
      RowQueue queue(table, update.successor, claim.mode);
      WaitForBlocker(table, claim, attempt, queue);
    } else if (attempt.result == TM_Updated || attempt.result == TM_Deleted) {
      return attempt.result;
    } else {
      update = attempt.deletion;
    }
  }
  return TM_Ok;
}

void PassOnLocks(Relation table, RowId successor, const std::vector<RowLock>& locks) {
  if (successor == kNoRowId || locks.empty()) return;
  UpdateMark(table, successor, [&](RowMark& mark) {
    for (const RowLock& lock : locks) {
      if (std::ranges::find(mark.locks, lock) == mark.locks.end()) mark.locks.push_back(lock);
    }
    return true;
  });
}

bool IsVisibleToCommand(Stamp inserted, CommandId cid) {
  const Outcome outcome = OutcomeOf(inserted.xid);
  return outcome == Outcome::kCommitted || (outcome == Outcome::kOwn && inserted.cid < cid);
}

}  // namespace

TargetRow TargetRow::Of(Relation table, const RowLocator& locator) {
  std::optional<StoredRow> stored = locator.Find(CopyRule::Current());
  if (!stored) {
    throw Error(ERRCODE_DATA_CORRUPTED,
                Format("a row of table \"%s\" has gone missing", RelationGetRelationName(table)));
  }
  return {locator, std::move(*stored)};
}

ClaimResult ClaimRow(Relation table, TargetRow& row, const RowClaim& claim) {
  const RowId id = row.locator.id();
  const Stamp inserted = row.stored.version.inserted;
  if (!IsVisibleToCommand(inserted, claim.cid)) return {TM_Invisible, {}};
  const bool crosschecks = claim.crosscheck == nullptr || Sees(claim.crosscheck, inserted);

  RowQueue queue(table, id, claim.mode);
  for (;; row = TargetRow::Of(table, RowLocator(table, id))) {
    pg::CheckForInterrupts();
    ClaimAttempt attempt = TryToClaim(table, id, row.stored.expired, crosschecks, claim);
    if (TransactionIdIsValid(attempt.blocker)) {
      if (!WaitForBlocker(table, claim, attempt, queue)) return {TM_WouldBlock, attempt.deletion};
      continue;
    }
    if (attempt.result == TM_Ok) {
      pg::FaultPoint("row_marked");
      if (!attempt.deletion.stamp.IsSet() && !EscapesExpiry(table, row, claim)) continue;
      if (claim.deletion) {
        PassOnLocks(table, claim.deletion->successor, attempt.foreign_locks);
      } else if (claim.follows_updates) {
        attempt.result = LockNewerVersions(table, attempt.deletion, claim);
      }
    }
    return {attempt.result, attempt.deletion, attempt.holds_lock};
  }
}

}  // namespace columnar
