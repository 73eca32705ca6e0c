#include "worker/back_pressure.h"

#include "options/open_relation.h"
#include "pg/hooks.h"
#include "pg/subtransaction.h"
#include "storage/backlog.h"
#include "table/access_method.h"
#include "worker/maintained_table.h"
#include "worker/relation_state.h"

namespace columnar {
namespace {

// So that a small group_commit_size does not make writers do what the next round would.
constexpr uint64_t kLeastBacklogLimit = uint64_t{4} << 20;
// A writer's speed at the limit. It falls with the square of the backlog.
constexpr double kThrottledBytesPerSecond = 4 << 20;

// Returns false if somebody else is at it.
bool TryToCatchUp(Relation table) {
  const MaintenanceLock lock(table, MaintenanceLock::Kind::kGroupCommit, false);
  if (!lock) return false;
  const MaintainedTable maintained(table);
  if (const MaintenanceLock reclaiming(table, MaintenanceLock::Kind::kReclaim, false); reclaiming) {
    maintained.ReclaimSpace();
  }
  maintained.GroupCommit(SummarizeNow(table), SparseWindows::kPack);
  return true;
}

// The writer's own rows are sound, so a failure of upkeep only gets reported.
bool CatchUp(Relation table) {
  bool has_run = false;
  const auto failure = pg::TrySubtransaction([&] { return has_run = TryToCatchUp(table); });
  if (!failure) return has_run;
  if (failure->data()->sqlerrcode == ERRCODE_QUERY_CANCELED) throw pg::PostgresError(*failure);
  ChangeState(RelationGetRelid(table), [&](RelationState& state) {
    state.backlog_bytes = 0;
    state.failure = {Task::kGroupCommit, GetCurrentTimestamp(), SharedMessage::Of(failure->what())};
  });
  return true;
}

// It polls, and not for ever: a transaction that this one waits for could be waiting for it.
void AnswerFor(Relation table, uint64_t bytes) {
  const Oid relation = RelationGetRelid(table);
  const uint64_t limit =
      std::max<uint64_t>(2 * OptionsOf(table).group_commit_bytes, kLeastBacklogLimit);
  // One large transaction does not make the next small one pay for it.
  bytes = std::min(bytes, limit / 2);
  const uint64_t backlog = ChangeState(relation, [&](RelationState& state) {
                             state.backlog_bytes += bytes;
                           }).backlog_bytes;
  if (backlog <= limit + bytes) return;
  const double excess = static_cast<double>(backlog) / static_cast<double>(limit);
  const double seconds = excess * excess * static_cast<double>(bytes) / kThrottledBytesPerSecond;
  const TimestampTz deadline =
      GetCurrentTimestamp() + static_cast<int64_t>(seconds * USECS_PER_SEC);
  while (!CatchUp(table) && GetCurrentTimestamp() < deadline) {
    constexpr long kPollMilliseconds = 10;
    pg::Call([&] {
      WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                std::min(kPollMilliseconds,
                         TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline)),
                PG_WAIT_EXTENSION);
      ResetLatch(MyLatch);
      CHECK_FOR_INTERRUPTS();
    });
    if (StateOf(relation).backlog_bytes <= limit) return;
  }
}

[[gnu::hot]] void AnswerForBacklog(XactEvent event) {
  if (unreported_backlog.empty() || event != XACT_EVENT_PRE_COMMIT) return;
  // What an aborted or prepared transaction has left waits for the next one that writes.
  if (!TransactionIdIsValid(GetTopTransactionIdIfAny()) || XactReadOnly) return;
  for (const auto& backlog : std::exchange(unreported_backlog, {})) {
    const Oid relation = backlog.first;
    if (!pg::Call([&] { return ConditionalLockRelationOid(relation, RowExclusiveLock); })) continue;
    const OpenRelation table(relation, NoLock, OpenRelation::IfMissing::kSkip);
    if (table && IsColumnar(table.get())) AnswerFor(table.get(), backlog.second);
  }
}

}  // namespace

void HoldBackWriters() { pg::OnTransaction(pg::Phase::kUpkeep, AnswerForBacklog); }

}  // namespace columnar
