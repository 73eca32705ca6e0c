#include "views/write/changes.h"

#include "views/compute/compute.h"
#include "views/compute/identity.h"
#include "views/definition/program.h"
#include "views/write/state_writer.h"
#include "views/write/target.h"

namespace columnar::views {
namespace {

void AppendLive(StateWriter* writer, ComputedStates states) {
  states.Drain(
      [&](Datum* values, bool* nulls) { writer->Append(StateKind::kLive, values, nulls); });
}

void TakeOutOfLive(StateWriter* writer, Datum* values, bool* nulls) {
  if (writer->view->program->subtracts) {
    writer->AppendNegative(values, nulls);
  } else {
    writer->MarkGroup(values, nulls);
  }
}

// Returns false, having done what can be done instead, if no state may be computed.
bool MayComputeStates(StateWriter* writer) {
  const ContinuousView& view = *writer->view;
  if (OwnerSeesAllRows(view)) return true;
  if (view.inserts_only) {
    ereport(WARNING, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("continuous view \"%s\" was not updated", get_rel_name(view.view)),
            errdetail("Its owner may no longer read all rows of its tables."));
  } else {
    writer->Mark(MarkKind::kWhole);
  }
  return false;
}

// Call it with the states locked: that is how a repair knows to wait for this transaction.
void PushSnapshotForJoins(const ContinuousView& view) {
  if (view.sources.joined == NIL) return PushActiveSnapshot(GetActiveSnapshot());
  LockJoinedTables(view);
  if (view.inserts_only && IsolationUsesXactSnapshot()) {
    CommandCounterIncrement();
    PushCopiedSnapshot(GetActiveSnapshot());
    UpdateActiveSnapshotCommandId();
  } else {
    PushLatestSnapshot(view);
  }
}

// While the target is being filled in the background, loads wait in the state table.
bool WritesStraightToTarget(const ContinuousView& view) {
  return OidIsValid(view.target) && (view.options.populate != ViewOptions::Populate::kBackground ||
                                     !ReadMarks(view, SnapshotSelf).is_unbuilt);
}

void ApplyRows(StateWriter* writer, const RowChanges& changes) {
  const ContinuousView& view = *writer->view;
  PushSnapshotForJoins(view);
  if (changes.inserted != nullptr) {
    ComputedStates states = ComputeFromRows(view, changes.inserted);
    if (WritesStraightToTarget(view)) {
      if (tuplestore_tuple_count(states.rows) > 0) WriteToTarget(view, states.rows);
      states.Free();
    } else {
      AppendLive(writer, states);
    }
  }
  if (changes.deleted != nullptr) {
    ComputeFromRows(view, changes.deleted).Drain([&](Datum* values, bool* nulls) {
      TakeOutOfLive(writer, values, nulls);
    });
  }
  PopActiveSnapshot();
}

struct LeavingRows {
  Oid source;
  Oid table;
  AttrNumber time_column;
  TimeSpan span;
  bool are_history;
};

// A view that follows inserts only goes on counting the rows, and keeps a reserve for a rebuild.
void RemoveRows(StateWriter* writer, const LeavingRows& rows) {
  const ContinuousView& view = *writer->view;
  const bool keeps = rows.are_history && view.options.keep_history && !OidIsValid(view.target) &&
                     rows.source == view.sources.driver && !view.sources.driver_is_nullable;
  // Under an older snapshot than the latest, joined tables may tell of the wrong groups.
  const bool knows_groups = FollowsRowsOf(view, rows.source) && view.sources.joined == NIL;
  const bool takes_out = !view.inserts_only && knows_groups;
  if (!view.inserts_only && !knows_groups) writer->Mark(MarkKind::kWhole);
  if ((!keeps && !takes_out) || !MayComputeStates(writer)) return;
  const StateKind kind = view.inserts_only ? StateKind::kReserve : StateKind::kHistory;
  ComputeFromTable(view, rows.table, rows.time_column, rows.span)
      .Drain([&](Datum* values, bool* nulls) {
        if (keeps) writer->Append(kind, values, nulls);
        if (takes_out) TakeOutOfLive(writer, values, nulls);
      });
}

// No other snapshot can have seen rows in it.
bool IsNewInThisTransaction(Oid table) {
  Relation relation = table_open(table, AccessShareLock);
  const bool is_new = relation->rd_createSubid != InvalidSubTransactionId;
  table_close(relation, NoLock);
  return is_new;
}

}  // namespace

void ApplyRowChanges(const ContinuousView& view, const RowChanges& changes) {
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange, changes.command);
  if (changes.makes_all_stale) {
    writer.Mark(MarkKind::kWhole);
  } else if (MayComputeStates(&writer)) {
    ApplyRows(&writer, changes);
  }
  writer.Close();
}

void ApplyPartitionChange(const ContinuousView& view, Oid source, Oid partition,
                          PartitionChange change) {
  if (view.inserts_only && change != PartitionChange::kDropped) return;
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  if (source == view.sources.driver && OwnerSeesAllRows(view)) LockJoinedTables(view);
  PushLatestSnapshot(view);
  if (change != PartitionChange::kAttached) {
    RemoveRows(&writer,
               {source, partition, InvalidAttrNumber, {}, change == PartitionChange::kDropped});
  } else if (!FollowsRowsOf(view, source)) {
    writer.Mark(MarkKind::kWhole);
  } else if (MayComputeStates(&writer)) {
    AppendLive(&writer, ComputeFromTable(view, partition));
  }
  if (!view.inserts_only && !(writer.touched.IsEmpty() && IsNewInThisTransaction(partition))) {
    const bool is_removal =
        change == PartitionChange::kRemoved || change == PartitionChange::kDropped;
    writer.MarkBarrier(is_removal ? Barrier::kRemoval : Barrier::kPlain);
  }
  PopActiveSnapshot();
  writer.Close();
}

void ApplyRewrite(const ContinuousView& view) {
  if (view.inserts_only) return;
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  writer.MarkBarrier(Barrier::kRemoval);
  writer.Close();
}

void ApplyExpiry(const ContinuousView& view, Oid source, Oid table, AttrNumber time_column,
                 TimeSpan span) {
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  RemoveRows(&writer, {source, table, time_column, span, true});
  writer.Close();
  // Retention took its snapshot before the joined tables were locked.
  if (view.sources.joined != NIL &&
      FindMissedBarriers(view, GetActiveSnapshot()).removal_by_others) {
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("could not serialize access due to a concurrent change to a table of "
                   "continuous view \"%s\"",
                   get_rel_name(view.view)));
  }
}

}  // namespace columnar::views
