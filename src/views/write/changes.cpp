#include "views/write/changes.h"

#include "base/assertion.h"
#include "executor/engine/offered_rows.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/compute.h"
#include "views/compute/identity.h"
#include "views/compute/row_rights.h"
#include "views/compute/single_row.h"
#include "views/definition/program.h"
#include "views/replication/publisher.h"
#include "views/upkeep/restore.h"
#include "views/upkeep/retention.h"
#include "views/write/arrivals.h"
#include "views/write/departures.h"
#include "views/write/state_writer.h"
#include "views/write/target.h"

namespace columnar::views {
namespace {

void TakeOutOfLive(StateWriter* writer, Datum* values, bool* nulls) {
  if (writer->view->program->subtracts) {
    writer->AppendNegative(StateKind::kLive, values, nulls);
  } else {
    writer->MarkGroup(values, nulls);
  }
}

// Returns false, having done what can be done instead, if no state may be computed.
bool MayComputeStates(StateWriter* writer) {
  const ContinuousView& view = *writer->view;
  if (OwnerSeesAllRows(view)) return true;
  if (view.inserts_only) {
    ereport(
        ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
        errmsg("continuous view \"%s\" cannot follow this write", get_rel_name(view.view)),
        errdetail("It follows inserts only, and its owner may not read all rows of its tables."),
        errhint("Give the view an owner who may, or drop it."));
  }
  writer->Mark(MarkKind::kWhole);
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

void ApplyInserts(StateWriter* writer, const RowChanges& changes, ComputedStates states) {
  const ContinuousView& view = *writer->view;
  if (changes.are_restored) {
    NoteRestoredRows(writer);
  } else if (WritesStraightToTarget(view)) {
    if (tuplestore_tuple_count(states.rows) > 0) WriteToTarget(view, states.rows);
    return states.Free();
  }
  const StateKind kind = changes.are_restored ? StateKind::kLoaded : StateKind::kLive;
  writer->PackIfMany(tuplestore_tuple_count(states.rows), false);
  states.Drain([&](Datum* values, bool* nulls) { writer->Append(kind, values, nulls); });
}

void ApplyDeletes(StateWriter* writer, const RowChanges& changes) {
  int64_t earliest = kTimeAfterAll;
  ComputedStates states = ComputeFromRows(*writer->view, changes.deleted);
  states.Drain([&](Datum* values, bool* nulls) {
    if (states.time > kTimeBeforeAll) earliest = std::min(earliest, states.time);
    TakeOutOfLive(writer, values, nulls);
  });
  if (changes.has_updates) CheckMayUpdate(*writer->view, earliest);
}

// For rows that the owner may not see. A mark does for them, unless they are too late to be
// recomputed.
void CheckNoneAreLate(const ContinuousView& view, const RowChanges& changes) {
  const TimeSpan handed_over = HandedOverSpan(view);
  if (handed_over.IsEmpty()) return;
  // The owner's own code must not be shown them.
  const bool may_compute = !view.program->runs_user_code;
  bool may_be_late = false;
  const auto look_at = [&](Datum* values, bool* nulls) {
    may_be_late |= handed_over.Contains(TimeOfState(view, values, nulls));
  };
  if (!may_compute) {
    may_be_late = changes.inserted != nullptr || changes.inserted_columns != nullptr;
  } else if (changes.sole_insert != nullptr) {
    if (TupleTableSlot* state = ComputeSingleRow(view, changes.sole_insert))
      look_at(state->tts_values, state->tts_isnull);
  } else {
    if (changes.inserted != nullptr) ComputeFromRows(view, changes.inserted).Drain(look_at);
    if (changes.inserted_columns != nullptr)
      ComputeFromColumns(view, *changes.inserted_columns).Drain(look_at);
  }
  if (!may_be_late) return;
  ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
          errmsg("continuous view \"%s\" cannot follow this write", get_rel_name(view.view)),
          errdetail("The rows may belong to the history of the views on it, and its owner may not "
                    "read them."),
          errhint("Give the view an owner who may."));
}

struct LeavingRows {
  Oid source;
  Oid table;
  AttrNumber time_column;
  TimeSpan span;
  bool are_history;
};

// Rows that leave a joined table are not history, but a change to what the driver is joined to.
bool KeepsHistoryOf(const ContinuousView& view, Oid source) {
  return view.options.keep_history && !OidIsValid(view.target) && source == view.sources.driver &&
         !(view.inserts_only && view.sources.driver_is_nullable);
}

// A view that follows inserts only goes on counting the rows, and keeps a reserve for a rebuild.
// Returns what it keeps.
Footprint RemoveRows(StateWriter* writer, const LeavingRows& rows) {
  const ContinuousView& view = *writer->view;
  if (const char* reason = rows.are_history ? WhyHistoryCannotBeKept(view, rows.source) : nullptr) {
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("cannot remove the rows of \"%s\" without losing history", get_rel_name(rows.table)),
        errdetail("%s", reason));
  }
  const bool keeps = rows.are_history && KeepsHistoryOf(view, rows.source);
  // Under an older snapshot than the latest, joined tables may tell of the wrong groups.
  const bool knows_groups = FollowsRowsOf(view, rows.source) && view.sources.joined == NIL;
  const bool takes_out = !view.inserts_only && knows_groups;
  if (!view.inserts_only && !knows_groups) writer->Mark(MarkKind::kWhole);
  Footprint kept;
  if ((!keeps && !takes_out) || !MayComputeStates(writer)) return kept;
  const StateKind kind = view.inserts_only ? StateKind::kReserve : StateKind::kHistory;
  ComputedStates states = ComputeFromTable(view, rows.table, rows.time_column, rows.span);
  writer->PackIfMany(tuplestore_tuple_count(states.rows), false);
  states.Drain([&](Datum* values, bool* nulls) {
    if (keeps) {
      writer->Append(kind, values, nulls);
      kept.Add(view, values, nulls);
    }
    if (takes_out) TakeOutOfLive(writer, values, nulls);
  });
  return kept;
}

void AttachRows(StateWriter* writer, Oid source, Oid partition) {
  const ContinuousView& view = *writer->view;
  if (!FollowsRowsOf(view, source)) return writer->Mark(MarkKind::kWhole);
  const bool has_departures = HasDepartures(view);
  if ((view.inserts_only && !has_departures) || !MayComputeStates(writer)) return;
  ComputedStates states = ComputeFromTable(view, partition);
  const List* counted = has_departures ? TakeBackReturningRows(writer, partition, &states) : NIL;
  states.Drain([&](Datum* values, bool* nulls) {
    if (!view.inserts_only && !OverlapsAny(counted, {states.time, states.time}))
      writer->Append(StateKind::kLive, values, nulls);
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
  COLUMNAR_ASSERT(ActiveSnapshotSet());
  // The publisher's view has written these rows to it.
  if (OidIsValid(view.target) && IsAlsoSubscribed(view.target)) return;
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange, changes.command);
  if (changes.makes_all_stale) {
    writer.Mark(MarkKind::kWhole);
  } else if (MayComputeStates(&writer)) {
    for (auto* key : Each<StaleKey*>(changes.stale_keys))
      writer.MarkJoined(key->mark_key, key->value);
    PushSnapshotForJoins(view);
    if (changes.sole_insert != nullptr) {
      if (const TupleTableSlot* state = ComputeSingleRow(view, changes.sole_insert)) {
        writer.Append(StateKind::kLive, state->tts_values, state->tts_isnull);
      }
    }
    if (changes.inserted_columns != nullptr && changes.inserted_columns->rows > 0)
      ApplyInserts(&writer, changes, ComputeFromColumns(view, *changes.inserted_columns));
    if (changes.inserted != nullptr)
      ApplyInserts(&writer, changes, ComputeFromRows(view, changes.inserted));
    NoteArrivingTimes(view, changes.command, writer.touched);
    if (changes.deleted != nullptr) ApplyDeletes(&writer, changes);
    PopActiveSnapshot();
  } else {
    CheckNoneAreLate(view, changes);
  }
  writer.Close();
}

void ApplyPartitionChange(const ContinuousView& view, Oid source, Oid partition,
                          PartitionChange change) {
  const bool is_dropped = change == PartitionChange::kDropped;
  if (view.inserts_only && !is_dropped && change != PartitionChange::kAttached) return;
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  if (source == view.sources.driver && OwnerSeesAllRows(view)) LockJoinedTables(view);
  PushLatestSnapshot(view);
  if (change == PartitionChange::kAttached) {
    AttachRows(&writer, source, partition);
  } else {
    const Footprint kept =
        RemoveRows(&writer, {source, partition, InvalidAttrNumber, {}, is_dropped});
    if (is_dropped) {
      NoteDroppedPartition(&writer, partition, kept);
    } else if (change != PartitionChange::kTruncated && FollowsRowsOf(view, source)) {
      NoteDetachedPartition(&writer, partition);
    }
  }
  if (!view.inserts_only && !(writer.touched.IsEmpty() && IsNewInThisTransaction(partition))) {
    const bool is_removal =
        change != PartitionChange::kAttached && change != PartitionChange::kDetachedConcurrently;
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

const char* WhyHistoryCannotBeKept(const ContinuousView& view, Oid source) {
  const char* name = QualifiedName(view.view);
  if (OidIsValid(view.target) && ReadMarks(view, SnapshotSelf).is_unbuilt) {
    return psprintf("Continuous view %s has yet to write them to its target.", name);
  }
  if (!KeepsHistoryOf(view, source)) return nullptr;
  if (!FollowsRowsOf(view, source)) {
    return psprintf(
        "Continuous view %s can keep no history, because its FROM clause aggregates, has a "
        "right or full join, or reads the table twice: set its keep_history to false.",
        name);
  }
  if (!OwnerSeesAllRows(view)) {
    return psprintf(
        "The owner of continuous view %s may not read all rows of its tables: grant that, "
        "give the view another owner, or set its keep_history to false.",
        name);
  }
  return nullptr;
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
