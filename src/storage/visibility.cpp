#include "storage/visibility.h"

#include <array>
#include <optional>

#include "pg/compat_storage.h"
#include "storage/metapage.h"

namespace columnar {
namespace {

// Stands in for heap's hint bits. Single-row writes give each row of the tail an xid of its own,
// and neighbours have neighbouring ones.
class KnownOutcomes {
 public:
  std::optional<bool> HasCommitted(TransactionId xid) const {
    const Group& group = groups_[PlaceOf(xid)];
    if (group.tag != TagOf(xid) || (group.known & BitOf(xid)) == 0) return std::nullopt;
    return (group.committed & BitOf(xid)) != 0;
  }
  void Note(TransactionId xid, bool has_committed) {
    Group& group = groups_[PlaceOf(xid)];
    if (group.tag != TagOf(xid)) group = {TagOf(xid), 0, 0};
    group.known |= BitOf(xid);
    if (has_committed) group.committed |= BitOf(xid);
  }
  void Forget() { ++generation_; }

 private:
  static constexpr uint32_t kXidsInGroup = 64;
  static constexpr size_t kGroups = 4096;

  struct Group {
    uint64_t tag = 0;  // 0 if unused
    uint64_t known = 0;
    uint64_t committed = 0;
  };

  static size_t PlaceOf(TransactionId xid) { return xid / kXidsInGroup % kGroups; }
  static uint64_t BitOf(TransactionId xid) { return uint64_t{1} << xid % kXidsInGroup; }
  // The place tells the rest of the xid.
  uint64_t TagOf(TransactionId xid) const {
    constexpr uint64_t kXidsCovered = kXidsInGroup * kGroups;
    return (generation_ + 1) * ((uint64_t{1} << 32) / kXidsCovered) + xid / kXidsCovered;
  }

  uint64_t generation_ = 0;
  std::array<Group, kGroups> groups_;
};
KnownOutcomes known_outcomes;

// `xid` is no longer running.
bool HasCommitted(TransactionId xid) {
  if (const std::optional<bool> known = known_outcomes.HasCommitted(xid)) return *known;
  const bool has_committed = pg::Call([&] { return TransactionIdDidCommit(xid); });
  known_outcomes.Note(xid, has_committed);
  return has_committed;
}

}  // namespace

Outcome OutcomeOf(TransactionId xid) {
  if (!TransactionIdIsNormal(xid)) {
    return TransactionIdIsValid(xid) ? Outcome::kCommitted : Outcome::kAborted;
  }
  if (!known_outcomes.HasCommitted(xid).has_value()) {
    if (TransactionIdIsCurrentTransactionId(xid)) return Outcome::kOwn;
    if (pg::Call([&] { return TransactionIdIsInProgress(xid); })) return Outcome::kRunning;
  }
  return HasCommitted(xid) ? Outcome::kCommitted : Outcome::kAborted;
}

void NoteCommitted(TransactionId xid) { known_outcomes.Note(xid, true); }

[[gnu::hot]] void ForgetOutcomes() { known_outcomes.Forget(); }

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
