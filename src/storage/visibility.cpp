#include "storage/visibility.h"

#include <array>

#include "pg/compat_storage.h"
#include "storage/metapage.h"

namespace columnar {
namespace {

// Stands in for heap's hint bits.
struct KnownOutcome {
  uint64_t generation = 0;
  TransactionId xid = InvalidTransactionId;
  bool committed = false;
};
std::array<KnownOutcome, 512> known_outcomes;
uint64_t outcome_generation = 1;

KnownOutcome& OutcomeSlot(TransactionId xid) { return known_outcomes[xid % known_outcomes.size()]; }

bool IsOutcomeKnown(TransactionId xid) {
  return OutcomeSlot(xid).xid == xid && OutcomeSlot(xid).generation == outcome_generation;
}

// `xid` is no longer running.
bool HasCommitted(TransactionId xid) {
  if (!IsOutcomeKnown(xid)) {
    const bool committed = pg::Call([&] { return TransactionIdDidCommit(xid); });
    OutcomeSlot(xid) = {outcome_generation, xid, committed};
  }
  return OutcomeSlot(xid).committed;
}

}  // namespace

Outcome OutcomeOf(TransactionId xid) {
  if (!TransactionIdIsNormal(xid)) {
    return TransactionIdIsValid(xid) ? Outcome::kCommitted : Outcome::kAborted;
  }
  if (!IsOutcomeKnown(xid)) {
    if (TransactionIdIsCurrentTransactionId(xid)) return Outcome::kOwn;
    if (pg::Call([&] { return TransactionIdIsInProgress(xid); })) return Outcome::kRunning;
  }
  return HasCommitted(xid) ? Outcome::kCommitted : Outcome::kAborted;
}

void NoteCommitted(TransactionId xid) { OutcomeSlot(xid) = {outcome_generation, xid, true}; }

[[gnu::hot]] void ForgetOutcomes() { ++outcome_generation; }

bool CommittedBefore(Stamp stamp, TransactionId horizon) {
  return TransactionIdPrecedes(stamp.xid, horizon) && OutcomeOf(stamp.xid) == Outcome::kCommitted;
}

bool Sees(Snapshot snapshot, Stamp stamp) {
  COLUMNAR_ASSERT(IsMVCCSnapshot(snapshot));
  if (!TransactionIdIsNormal(stamp.xid)) return stamp.IsSet();
  if (NormalTransactionIdPrecedes(stamp.xid, snapshot->xmin)) return HasCommitted(stamp.xid);
  if (TransactionIdIsCurrentTransactionId(stamp.xid)) return stamp.cid < snapshot->curcid;
  return !pg::Call([&] { return XidInMVCCSnapshot(stamp.xid, snapshot); }) &&
         HasCommitted(stamp.xid);
}

CopyRule CopyRule::For(Snapshot snapshot) {
  return IsMVCCSnapshot(snapshot) ? CopyRule(snapshot, snapshot->xmin) : Current();
}

CopyRule CopyRule::Current() {
  if (!TransactionIdIsValid(MyProc->xmin)) pg::Call([] { GetLatestSnapshot(); });
  return Before(MyProc->xmin);
}

CopyRule CopyRule::ForEverybody(Relation table) {
  // The horizon can move backwards.
  const uint64_t horizon =
      pg::Call([&] { return pg::WidenXid(GetOldestNonRemovableTransactionId(table)).value; });
  return Before(
      static_cast<TransactionId>(std::max(horizon, ReadMetapage(table).reclaimed_before)));
}

}  // namespace columnar
