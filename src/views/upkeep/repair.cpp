#include "views/upkeep/repair.h"

#include "base/assertion.h"
#include "pg/fault_point.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/compute.h"
#include "views/compute/identity.h"
#include "views/compute/row_rights.h"
#include "views/definition/program.h"
#include "views/read/state_cursor.h"
#include "views/write/departures.h"
#include "views/write/state_writer.h"
#include "views/write/target.h"

namespace columnar::views {
namespace {

// Between the two transactions of DETACH CONCURRENTLY, queries leave a partition out while its
// triggers still fire. Returns false then.
bool SettlePartitions(Oid table) {
  if (get_rel_relkind(table) != RELKIND_PARTITIONED_TABLE) return true;
  // Snapshots see an ATTACH a moment before its invalidations are sent, and no lock is in between.
  RelationCacheInvalidateEntry(table);
  bool has_pending = false;
  for (const Oid child :
       Each<Oid>(find_inheritance_children_extended(table, true, NoLock, &has_pending, nullptr))) {
    has_pending = has_pending || !SettlePartitions(child);
  }
  return !has_pending;
}

bool CanReadSources(const ContinuousView& view) {
  if (!OwnerSeesAllRows(view)) return false;
  if (view.sources.driver_is_view) {
    const ContinuousView* inner = InnerView(view);
    if (inner == nullptr || !CanReadSources(*inner)) return false;
  }
  if (view.inserts_only) return true;
  for (const Oid source : Each<Oid>(FollowedSources(view))) {
    if (!SettlePartitions(source)) return false;
  }
  return true;
}

// Gives the transactions that have appended states a moment to end.
bool OutlastWriters(const ContinuousView& view) {
  constexpr int kPauses = 50;
  constexpr int kPauseMicroseconds = 10'000;
  LOCKTAG tag;
  SET_LOCKTAG_RELATION(tag, MyDatabaseId, view.state);
  int count = 0;
  const VirtualTransactionId* writers = GetLockConflicts(&tag, ShareLock, &count);
  int pauses = 0;
  for (int i = 0; i < count; ++i) {
    while (!VirtualXactLock(writers[i], false)) {
      if (++pauses > kPauses) return false;
      CHECK_FOR_INTERRUPTS();
      pg_usleep(kPauseMicroseconds);
    }
  }
  return true;
}

// A writer may have joined its rows to a table as it was before the change that a mark stands for.
// So the mark stays until that writer has ended, and the repair uses a snapshot from after that.
bool SettleJoins(const ContinuousView& view, Marks* marks) {
  if (view.inserts_only || view.sources.joined == NIL || marks->whole_count == 0) return true;
  if (marks->whole_is_own || IsolationUsesXactSnapshot() || !OutlastWriters(view)) return false;
  const int64_t settled = marks->whole_count;
  PopActiveSnapshot();
  PushLatestSnapshot(view);
  *marks = ReadMarks(view, GetActiveSnapshot());
  return marks->whole_count == settled;
}

// A view that follows inserts only has no barriers to tell that a snapshot is too old for its
// tables, or for an earlier rebuild. So the snapshot is taken when they are locked.
bool SettleInserts(const ContinuousView& view, RepairRequest request) {
  if (!view.inserts_only) return true;
  if (IsolationUsesXactSnapshot() && !request.writers_are_locked_out) return false;
  LockAllTables(view);
  PopActiveSnapshot();
  PushLatestSnapshot(view);
  return true;
}

void DeleteStaleMarks(const ContinuousView& view) {
  DeleteMarks(view, {MarkKind::kWhole, MarkKind::kSpan, MarkKind::kGroup, MarkKind::kJoined});
}

// Marks that cannot be cleared must not pile up.
void CollapseMarks(const ContinuousView& view, const Marks& marks) {
  if (marks.stale_count <= 2 || marks.stale.joined_keys != nullptr) return;
  DeleteStaleMarks(view);
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  writer.Mark(MarkKind::kWhole);
  writer.Close();
}

void DeleteLiveStates(StateWriter* writer, const Region& region, TimeSpan frozen) {
  const RegionTest test = RegionTest::For(*writer->view, region);
  TimeSpan whole = test.keys == nullptr ? region.span : TimeSpan{};
  if (!frozen.IsEmpty()) whole.from = std::max(whole.from, frozen.to + 1);
  const auto remove = [&](Relation, const StateCursor& state) {
    if (state.kind == StateKind::kHistory || frozen.Contains(state.time) || !test.Holds(state))
      return;
    if (state.kind == StateKind::kReserve)
      writer->Append(StateKind::kHistory, state.values(), state.nulls());
    state.Delete();
  };
  ForEachState(*writer->view, region.span, remove, RowExclusiveLock, whole);
}

bool ReplaceRegion(const ContinuousView& view, const Marks& marks, RepairRequest request) {
  const Region region = request.everything ? Region{TimeSpan::All()} : marks.stale;
  ComputedStates states = ComputeRegion(view, region);
  // Only now is it settled which partitions the query has read.
  if (MissesBarrier(view, GetActiveSnapshot())) {
    states.Free();
    return false;
  }
  // A rebuild may be meant for a function that has been replaced.
  const bool may_differ = view.inserts_only || request.everything;
  StateWriter writer = StateWriter::Open(
      view, may_differ ? StateWriter::Purpose::kChange : StateWriter::Purpose::kUpkeep);
  if (may_differ) writer.touched = region.span;
  const TimeSpan frozen = FrozenSpan(view, marks, GetActiveSnapshot());
  DeleteLiveStates(&writer, region, frozen);
  DeleteStaleMarks(view);
  DeleteMarks(view, {MarkKind::kUnbuilt});
  pg::Entry([] { pg::FaultPoint("view_repair"); });
  if (OidIsValid(view.target)) {
    WriteToTarget(view, states.rows);
    states.Free();
  } else {
    writer.PackIfMany(tuplestore_tuple_count(states.rows), true);
    states.Drain([&](Datum* values, bool* nulls) {
      if (!frozen.Contains(states.time)) writer.Append(StateKind::kLive, values, nulls);
    });
  }
  if (!view.inserts_only && marks.barrier_count == 0) {
    writer.Mark(MarkKind::kBarrier, {});
    NoteLostDepartures(&writer);
  }
  if (marks.has_old_buckets) writer.Mark(MarkKind::kRebucketed, {});
  writer.Close();
  return true;
}

// A restore may have come to the views on this one first.
void BuildNow(const ContinuousView& view, RepairRequest request) {
  if (view.options.populate != ViewOptions::Populate::kNow || !LockForUpkeep(view, false)) return;
  RepairView(view, request);
  for (auto* outer : Each<ContinuousView*>(ViewsOnView(view))) BuildNow(*outer, {});
}

}  // namespace

bool LockForUpkeep(const ContinuousView& view, bool wait) {
  if (!wait) return ConditionalLockRelationOid(view.definition, ShareUpdateExclusiveLock);
  LockRelationOid(view.definition, ShareUpdateExclusiveLock);
  return true;
}

bool HoldsUpkeepLock(const ContinuousView& view) {
  Relation definition = relation_open(view.definition, AccessShareLock);
  const bool is_held = CheckRelationLockedByMe(definition, ShareUpdateExclusiveLock, true);
  relation_close(definition, AccessShareLock);
  return is_held;
}

void PushUpkeepSnapshot(const ContinuousView& view) {
  if (!IsolationUsesXactSnapshot() || IsAheadOfTransaction(view)) return PushLatestSnapshot(view);
  CommandCounterIncrement();
  PushCopiedSnapshot(GetTransactionSnapshot());
}

bool RepairView(const ContinuousView& view, RepairRequest request) {
  COLUMNAR_ASSERT(HoldsUpkeepLock(view));
  if (request.writers_are_locked_out) {
    PushLatestSnapshot(view);
  } else {
    PushUpkeepSnapshot(view);
  }
  Marks marks = ReadMarks(view, GetActiveSnapshot());
  bool is_done = marks.stale.span.IsEmpty() && !request.everything;
  if (!is_done) {
    is_done = CanReadSources(view) &&
              (request.writers_are_locked_out || SettleJoins(view, &marks)) &&
              SettleInserts(view, request) && ReplaceRegion(view, marks, request);
    if (!is_done) CollapseMarks(view, marks);
  }
  PopActiveSnapshot();
  CommandCounterIncrement();
  return is_done;
}

void StartBuilding(const ContinuousView& view) {
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  writer.Mark(MarkKind::kUnbuilt);
  if (!view.inserts_only) writer.MarkBarrier(Barrier::kPlain);
  writer.Close();
  CommandCounterIncrement();
  BuildNow(view, {.writers_are_locked_out = true});
}

}  // namespace columnar::views
