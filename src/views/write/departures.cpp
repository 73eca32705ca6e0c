#include "views/write/departures.h"

#include <bit>

#include "base/assertion.h"
#include "pg/nodes.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/identity.h"
#include "views/compute/row_rights.h"
#include "views/definition/partition_bounds.h"
#include "views/definition/program.h"
#include "views/read/state_cursor.h"
#include "views/upkeep/repair.h"
#include "views/write/row_sample.h"

namespace columnar::views {
namespace {

bool copied_rows_are_new = false;

// One row that is the same as a departed one may be so by chance.
constexpr int kLeastRowsOfCopy = 2;

// A mark's note is the footprint's sum in hexadecimal, the sample, and then a space and the bounds
// if they are known. A mark without a note stands for partitions of which only the span is known.
struct Departure {
  uint64_t sum = 0;
  RowSample sample;
  const char* bounds = nullptr;
};

bool IsVague(const StoredMark& mark) { return mark.note == nullptr; }

Departure DecodeDeparture(const StoredMark& mark) {
  if (IsVague(mark)) return {};
  char* end = nullptr;
  const uint64_t sum = strtoull(mark.note, &end, 16);
  const RowSample sample = RowSample::Decode(&end);
  return {sum, sample, *end == ' ' ? end + 1 : nullptr};
}

void MarkDeparture(StateWriter* writer, TimeSpan span, const Departure& departure) {
  char* note =
      psprintf("%llx%s", static_cast<unsigned long long>(departure.sum), departure.sample.Encode());
  if (departure.bounds != nullptr) note = psprintf("%s %s", note, departure.bounds);
  writer->Mark(MarkKind::kDeparted, span, note);
}

void NoteDeparture(StateWriter* writer, Oid partition, const Footprint& rows, const char* bounds) {
  const ContinuousView& view = *writer->view;
  MarkDeparture(writer, rows.span, {rows.sum, RowSample::Of(view, partition), bounds});
  // Every session has to forget what MayMeetDepartures has found.
  CacheInvalidateRelcacheByRelid(view.marks);
}

bool CanLoseDepartures(const ContinuousView& view) {
  return get_rel_persistence(view.marks) == RELPERSISTENCE_UNLOGGED &&
         get_rel_relkind(view.sources.driver) == RELKIND_PARTITIONED_TABLE;
}

template <typename Test>
Footprint FootprintOf(ComputedStates* states, Test is_wanted) {
  Footprint footprint;
  while (states->Next()) {
    if (is_wanted(states->time))
      footprint.Add(*states->view, states->slot->tts_values, states->slot->tts_isnull);
  }
  states->Rewind();
  return footprint;
}

template <typename Visit>
void ForEachKeptState(const ContinuousView& view, TimeSpan span, TimeSpan frozen, Visit visit) {
  ForEachState(view, span, [&](Relation, const StateCursor& state) {
    if ((state.kind == StateKind::kHistory || state.kind == StateKind::kReserve) &&
        !frozen.Contains(state.time)) {
      visit(state);
    }
  });
}

Footprint FootprintOfHistory(const ContinuousView& view, TimeSpan span, TimeSpan frozen) {
  Footprint footprint;
  ForEachKeptState(view, span, frozen, [&](const StateCursor& state) {
    footprint.Add(view, state.values(), state.nulls());
  });
  return footprint;
}

// Returns false if other rows share their states, and cannot be told from them.
bool RemoveFromHistory(StateWriter* writer, ComputedStates* states, TimeSpan span,
                       TimeSpan frozen) {
  const ContinuousView& view = *writer->view;
  const auto is_kept = [&](int64_t time) { return span.Contains(time) && !frozen.Contains(time); };
  if (FootprintOfHistory(view, span, frozen).sum == FootprintOf(states, is_kept).sum) {
    ForEachKeptState(view, span, frozen, [&](const StateCursor& state) {
      if (view.inserts_only && state.kind == StateKind::kHistory) {
        writer->Append(StateKind::kLive, state.values(), state.nulls());
      }
      state.Delete();
    });
    return true;
  }
  if (view.inserts_only || !view.program->subtracts) return false;
  while (states->Next()) {
    if (is_kept(states->time)) {
      writer->AppendNegative(StateKind::kHistory, states->slot->tts_values,
                             states->slot->tts_isnull);
    }
  }
  states->Rewind();
  return true;
}

bool IsHandedOn(const ContinuousView& view, TimeSpan span, TimeSpan frozen) {
  return !span.Intersection(frozen).IsEmpty() && KeepersOf(view) != NIL;
}

bool IsStillCounted(const ContinuousView& view, TimeSpan span, TimeSpan frozen) {
  return IsHandedOn(view, span, frozen) || !FootprintOfHistory(view, span, frozen).span.IsEmpty();
}

bool IsWholeCopy(const ContinuousView& view, const StoredMark& mark, const Footprint& rows,
                 TimeSpan frozen) {
  if (!IsVague(mark)) return rows.sum == DecodeDeparture(mark).sum;
  return !IsHandedOn(view, rows.span, frozen) &&
         rows.sum == FootprintOfHistory(view, rows.span, frozen).sum;
}

// StoredMarks. Until NoteLostDepartures has been called, one that is not stored stands in.
List* DeparturesOf(const ContinuousView& view) {
  List* marks = MarksOfKind(view, MarkKind::kDeparted);
  if (!CanLoseDepartures(view) || ReadMarks(view, SnapshotSelf).barrier_count > 0) return marks;
  return lappend(marks, PallocCopy(StoredMark{{}, TimeSpan::All(), nullptr}));
}

bool MayTakePlaceOf(const ContinuousView& view, Oid partition, const StoredMark& mark) {
  const SavedIdentity saved = Become(view.owner);
  const bool overlaps =
      BoundsMayOverlap(DecodeDeparture(mark).bounds, view.sources.driver, partition);
  RestoreIdentity(saved);
  return overlaps;
}

// The marks of the partitions that may have been where `partition` is, and had rows in `span`.
List* DeparturesFrom(const ContinuousView& view, Oid partition, TimeSpan span) {
  List* found = NIL;
  for (auto* mark : Each<StoredMark*>(DeparturesOf(view))) {
    if (!mark->span.Intersection(span).IsEmpty() && MayTakePlaceOf(view, partition, *mark))
      found = lappend(found, mark);
  }
  return found;
}

struct PlaceOfPartition {
  Oid partition;
  TimeSpan examined;
  TimeSpan departed;
};

// Whether DeparturesFrom may find any. Every insert asks, so the answers are kept.
bool MayMeetDepartures(const ContinuousView& view, Oid partition, TimeSpan span) {
  ViewProgram* program = view.program;
  if (program->is_outdated) return true;
  PlaceOfPartition* place = nullptr;
  for (auto* known : Each<PlaceOfPartition*>(program->partition_places)) {
    if (known->partition == partition) place = known;
  }
  if (place == nullptr) {
    MemoryContext outer = MemoryContextSwitchTo(view.context);
    place = PallocCopy(PlaceOfPartition{partition, {}, {}});
    program->partition_places = lappend(program->partition_places, place);
    MemoryContextSwitchTo(outer);
  }
  if (place->examined.Intersection(span) != span) {
    // Later rows mostly have later times.
    const TimeSpan examined = {span.from, kTimeAfterAll};
    PushActiveSnapshot(GetLatestSnapshot());
    for (auto* mark : Each<StoredMark*>(DeparturesFrom(view, partition, examined)))
      place->departed.Cover(mark->span);
    PopActiveSnapshot();
    place->examined = examined;
  }
  return !place->departed.Intersection(span).IsEmpty();
}

[[noreturn]] void RefuseReturningRows(const ContinuousView& view, Oid partition) {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("continuous view \"%s\" might count the rows of \"%s\" twice",
                 get_rel_name(view.view), get_rel_name(partition)),
          errdetail("Its history has the rows of a partition that was in the same place."),
          errhint("If these rows replace those, first delete that history with "
                  "columnar.delete_history. If they are new, set columnar.copied_rows_are_new."));
}

// So that no later insert comes across the same rows and is refused.
void ForgetSample(StateWriter* writer, StoredMark* mark) {
  Departure departure = DecodeDeparture(*mark);
  if (departure.sample.count == 0) return;
  departure.sample = {};
  DeleteMark(*writer->view, mark);
  MarkDeparture(writer, mark->span, departure);
}

ComputedStates ComputeFromPartitions(const ContinuousView& view, const List* partitions) {
  Tuplestorestate* rows = tuplestore_begin_heap(false, false, work_mem);
  for (const Oid partition : Each<Oid>(partitions)) {
    ComputeFromTable(view, partition).Drain([&](Datum* values, bool* nulls) {
      PutFlatRow(rows, view.program->result_type, values, nulls);
    });
  }
  return ComputedStates::Over(view, rows, view.program->result_type);
}

// `partitions` are in the place of `mark`, and some of its sample or all their rows were seen.
void JudgeInsertedRows(StateWriter* writer, StoredMark* mark, const List* partitions, int found) {
  const ContinuousView& view = *writer->view;
  const Departure departure = DecodeDeparture(*mark);
  const TimeSpan frozen = TimeSpan::Before(ReadMarks(view, GetActiveSnapshot()).frozen);
  ComputedStates states = ComputeFromPartitions(view, partitions);
  const Footprint inside =
      FootprintOf(&states, [&](int64_t time) { return mark->span.Contains(time); });
  const bool is_whole = IsVague(*mark)
                            ? inside.sum == FootprintOfHistory(view, inside.span, frozen).sum
                            : inside.sum == departure.sum && found == departure.sample.count;
  if ((is_whole || found >= kLeastRowsOfCopy) && IsStillCounted(view, inside.span, frozen)) {
    // In frozen buckets they have already been taken for late rows.
    if (!is_whole || IsVague(*mark) || IsHandedOn(view, inside.span, frozen))
      RefuseReturningRows(view, linitial_oid(partitions));
    LockForUpkeep(view, true);
    PushLatestSnapshot(view);
    if (!RemoveFromHistory(writer, &states, mark->span, frozen))
      RefuseReturningRows(view, linitial_oid(partitions));
    DeleteMark(view, mark);
    writer->touched.Cover(mark->span);
    PopActiveSnapshot();
  }
  states.Free();
}

struct SearchedPartition {
  Oid table;
  RowSample::Sighting sighting;
};

// The sample of `mark` has `place` among those that were looked for.
void LookForCopy(const ContinuousView& view, StoredMark* mark, int place, const List* searched) {
  List* partitions = NIL;
  uint32_t found_rows = 0;
  bool is_complete = true;
  for (auto* partition : Each<SearchedPartition*>(searched)) {
    if (!MayTakePlaceOf(view, partition->table, *mark)) continue;
    partitions = lappend_oid(partitions, partition->table);
    found_rows |= partition->sighting.found[place];
    is_complete &= partition->sighting.is_complete;
  }
  const int found = std::popcount(found_rows);
  const bool may_be_whole = is_complete && found == DecodeDeparture(*mark).sample.count;
  if (partitions == NIL || (found < kLeastRowsOfCopy && !may_be_whole)) return;
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  if (copied_rows_are_new) {
    LockForUpkeep(view, true);
    ForgetSample(&writer, mark);
  } else {
    LockJoinedTables(view);
    JudgeInsertedRows(&writer, mark, partitions, found);
  }
  writer.Close();
  CommandCounterIncrement();
  UpdateActiveSnapshotCommandId();
}

void LookForCopies(const ContinuousView& view, const List* marks, const List* filled) {
  const std::span samples(Allocate<RowSample>(list_length(marks)), list_length(marks));
  RowSample* next = samples.data();
  for (auto* mark : Each<StoredMark*>(marks)) *next++ = DecodeDeparture(*mark).sample;
  List* searched = NIL;
  for (auto* partition : Each<FilledPartition*>(filled)) {
    // The new rows are at an end, and looking at no more keeps the cost in step with the statement.
    const RowSample::Sighting sighting =
        RowSample::LookFor(samples, view, partition->table, partition->rows + RowSample::kMostRows);
    searched = lappend(searched, PallocCopy(SearchedPartition{partition->table, sighting}));
  }
  int place = 0;
  for (auto* mark : Each<StoredMark*>(marks)) LookForCopy(view, mark, place++, searched);
  pfree(samples.data());
}

}  // namespace

void Footprint::Add(const ContinuousView& view, const Datum* values, const bool* nulls) {
  const int64_t time = TimeOfState(view, values, nulls);
  span.Cover({time, time});
  const uint64_t keys = HashOfKeys(view, values, nulls);
  int column = list_length(view.layout.keys);
  for (auto* part : Each<Aggref*>(view.layout.parts)) {
    if (part->aggtype == INT8OID && IsSubtractable(part) && !nulls[column]) {
      sum += (hash_bytes_uint32_extended(column, keys) | 1) *
             static_cast<uint64_t>(DatumGetInt64(values[column]));
    }
    ++column;
  }
}

void NoteDroppedPartition(StateWriter* writer, Oid partition, const Footprint& kept) {
  if (kept.span.IsEmpty()) return;
  NoteDeparture(writer, partition, kept, DescribeBounds(writer->view->sources.driver, partition));
}

void NoteDetachedPartition(StateWriter* writer, Oid partition) {
  const ContinuousView& view = *writer->view;
  const TimeSpan frozen = TimeSpan::Before(ReadMarks(view, GetActiveSnapshot()).frozen);
  if (frozen.IsEmpty() || KeepersOf(view) == NIL || !OwnerSeesAllRows(view)) return;
  ComputedStates states = ComputeFromTable(view, partition);
  const Footprint counted =
      FootprintOf(&states, [&](int64_t time) { return frozen.Contains(time); });
  states.Free();
  if (!counted.span.IsEmpty()) NoteDeparture(writer, partition, counted, nullptr);
}

List* TakeBackReturningRows(StateWriter* writer, Oid partition, ComputedStates* states) {
  const ContinuousView& view = *writer->view;
  const TimeSpan own = FootprintOf(states, [](int64_t) { return true; }).span;
  const List* suspects = DeparturesFrom(view, partition, own);
  if (suspects == NIL) return NIL;

  LockForUpkeep(view, true);
  PushLatestSnapshot(view);
  const TimeSpan frozen = TimeSpan::Before(ReadMarks(view, GetActiveSnapshot()).frozen);
  List* taken = NIL;
  List* counted = NIL;
  List* doubtful = NIL;
  const auto rows_left_in = [&](const StoredMark& mark) {
    return FootprintOf(states, [&](int64_t time) {
      return mark.span.Contains(time) && !OverlapsAny(taken, {time, time});
    });
  };
  for (auto* mark : Each<StoredMark*>(suspects)) {
    if (copied_rows_are_new) {
      ForgetSample(writer, mark);
      continue;
    }
    const Footprint inside = rows_left_in(*mark);
    if (!IsStillCounted(view, inside.span, frozen)) continue;
    const TimeSpan span = IsVague(*mark) ? inside.span : mark->span;
    if (OverlapsAny(taken, span) || !IsWholeCopy(view, *mark, inside, frozen)) {
      doubtful = lappend(doubtful, mark);
      continue;
    }
    if (!RemoveFromHistory(writer, states, span, frozen)) RefuseReturningRows(view, partition);
    if (!IsVague(*mark)) DeleteMark(view, mark);
    taken = lappend(taken, PallocCopy(span));
    counted = lappend(counted, PallocCopy(span.Intersection(frozen)));
    // The next one's history may be in the pack that has just been replaced.
    CommandCounterIncrement();
    UpdateActiveSnapshotCommandId();
  }
  // Their rows may have turned out to be those of another partition in the same place.
  for (auto* mark : Each<StoredMark*>(doubtful)) {
    if (IsStillCounted(view, rows_left_in(*mark).span, frozen))
      RefuseReturningRows(view, partition);
  }
  PopActiveSnapshot();
  CommandCounterIncrement();
  return counted;
}

void TakeBackInsertedRows(const ContinuousView& view, const List* filled, TimeSpan span) {
  List* suspects = NIL;
  for (auto* partition : Each<FilledPartition*>(span.IsEmpty() ? NIL : filled)) {
    if (IsFollowedBy(partition->table, {view.state, view.sources.driver}) &&
        MayMeetDepartures(view, partition->table, span)) {
      suspects = lappend(suspects, partition);
    }
  }
  if (suspects == NIL || !OwnerSeesAllRows(view)) return;
  CommandCounterIncrement();
  PushCopiedSnapshot(GetLatestSnapshot());
  List* marks = NIL;
  for (auto* mark : Each<StoredMark*>(DeparturesOf(view))) {
    if (!mark->span.Intersection(span).IsEmpty() &&
        (IsVague(*mark) || DecodeDeparture(*mark).sample.count > 0)) {
      marks = lappend(marks, mark);
    }
  }
  if (marks != NIL) LookForCopies(view, marks, suspects);
  PopActiveSnapshot();
}

bool HasDepartures(const ContinuousView& view) { return DeparturesOf(view) != NIL; }

void NoteLostDepartures(StateWriter* writer) {
  const ContinuousView& view = *writer->view;
  if (!CanLoseDepartures(view)) return;
  PushActiveSnapshot(GetLatestSnapshot());
  const TimeSpan span = FootprintOfHistory(view, TimeSpan::All(), {}).span;
  PopActiveSnapshot();
  if (!span.IsEmpty()) writer->Mark(MarkKind::kDeparted, span);
}

void FoldDepartures(const ContinuousView& view, bool forget_rows) {
  COLUMNAR_ASSERT(HoldsUpkeepLock(view));
  constexpr int kMostDepartures = 256;
  // It must see the history as the caller has left it.
  CommandCounterIncrement();
  PushCopiedSnapshot(GetActiveSnapshot());
  UpdateActiveSnapshotCommandId();
  List* marks = MarksOfKind(view, MarkKind::kDeparted);
  const int surplus =
      list_length(marks) > kMostDepartures ? list_length(marks) - kMostDepartures / 2 : 0;
  list_sort(marks, [](const ListCell* a, const ListCell* b) {
    const auto end = [](const ListCell* cell) {
      return static_cast<StoredMark*>(lfirst(cell))->span.to;
    };
    return static_cast<int>(end(a) > end(b)) - static_cast<int>(end(a) < end(b));
  });
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  const TimeSpan frozen = TimeSpan::Before(ReadMarks(view, GetActiveSnapshot()).frozen);
  TimeSpan oldest;
  for (int i = 0; i < (forget_rows ? list_length(marks) : surplus); ++i) {
    auto* mark = static_cast<StoredMark*>(list_nth(marks, i));
    DeleteMark(view, mark);
    if (i >= surplus) {
      if (!IsStillCounted(view, mark->span, frozen)) continue;
      const Departure departure = DecodeDeparture(*mark);
      MarkDeparture(&writer, mark->span, {0, departure.sample, departure.bounds});
    } else if (mark->span.to != kNoTime) {
      oldest.Cover({std::max(mark->span.from, kTimeBeforeAll), mark->span.to});
    }
  }
  if (!oldest.IsEmpty()) writer.Mark(MarkKind::kDeparted, oldest);
  writer.Close();
  PopActiveSnapshot();
}

void InitDepartures() {
  DefineCustomBoolVariable(
      "columnar.copied_rows_are_new",
      "Lets continuous views count rows that look like a copy of a dropped partition's.", nullptr,
      &copied_rows_are_new, false, PGC_USERSET, 0, nullptr, nullptr, nullptr);
}

}  // namespace columnar::views
