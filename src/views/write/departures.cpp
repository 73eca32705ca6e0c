#include "views/write/departures.h"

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

namespace columnar::views {
namespace {

// A mark's note is the footprint's sum in hexadecimal, then a space and the bounds if they are
// known.
struct Departure {
  uint64_t sum;
  const char* bounds;
};

Departure DecodeDeparture(const StoredMark& mark) {
  if (mark.note == nullptr) return {0, nullptr};
  char* end = nullptr;
  const uint64_t sum = strtoull(mark.note, &end, 16);
  return {sum, *end == ' ' ? end + 1 : nullptr};
}

void MarkDeparture(StateWriter* writer, TimeSpan span, Departure departure) {
  if (span.IsEmpty()) return;
  char* note = psprintf("%llx", static_cast<unsigned long long>(departure.sum));
  if (departure.bounds != nullptr) note = psprintf("%s %s", note, departure.bounds);
  writer->Mark(MarkKind::kDeparted, span, note);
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
  ForEachState(view, span, [&](Relation table, const StateCursor& state) {
    if ((state.kind == StateKind::kHistory || state.kind == StateKind::kReserve) &&
        !frozen.Contains(state.time)) {
      visit(table, state);
    }
  });
}

Footprint FootprintOfHistory(const ContinuousView& view, TimeSpan span, TimeSpan frozen) {
  Footprint footprint;
  ForEachKeptState(view, span, frozen, [&](Relation, const StateCursor& state) {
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
    ForEachKeptState(view, span, frozen, [&](Relation table, const StateCursor& state) {
      if (view.inserts_only && state.kind == StateKind::kHistory) {
        writer->Append(StateKind::kLive, state.values(), state.nulls());
      }
      DeleteStoredRow(table, state.position);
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

// The marks of the partitions that may have been where `partition` is, and had rows in `span`.
List* DeparturesFrom(const ContinuousView& view, Oid partition, TimeSpan span) {
  List* found = NIL;
  const SavedIdentity saved = Become(view.owner);
  for (auto* mark : Each<StoredMark*>(MarksOfKind(view, MarkKind::kDeparted))) {
    if (!mark->span.Intersection(span).IsEmpty() &&
        BoundsMayOverlap(DecodeDeparture(*mark).bounds, view.sources.driver, partition)) {
      found = lappend(found, mark);
    }
  }
  RestoreIdentity(saved);
  return found;
}

[[noreturn]] void RefuseReturningRows(const ContinuousView& view, Oid partition) {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("continuous view \"%s\" might count the rows of \"%s\" twice",
                 get_rel_name(view.view), get_rel_name(partition)),
          errdetail("Its history has the rows of a partition that was in the same place."),
          errhint("If these rows replace those, delete that history with columnar.delete_history. "
                  "If they are "
                  "new, attach an empty partition and insert them."));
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
  MarkDeparture(writer, kept.span,
                {kept.sum, DescribeBounds(writer->view->sources.driver, partition)});
}

void NoteDetachedPartition(StateWriter* writer, Oid partition) {
  const ContinuousView& view = *writer->view;
  const TimeSpan frozen = TimeSpan::Before(ReadMarks(view, GetActiveSnapshot()).frozen);
  if (frozen.IsEmpty() || KeepersOf(view) == NIL || !OwnerSeesAllRows(view)) return;
  ComputedStates states = ComputeFromTable(view, partition);
  const Footprint counted =
      FootprintOf(&states, [&](int64_t time) { return frozen.Contains(time); });
  states.Free();
  MarkDeparture(writer, counted.span, {counted.sum, nullptr});
}

TimeSpan TakeBackReturningRows(StateWriter* writer, Oid partition, ComputedStates* states) {
  const ContinuousView& view = *writer->view;
  const TimeSpan own = FootprintOf(states, [](int64_t) { return true; }).span;
  const List* suspects = DeparturesFrom(view, partition, own);
  if (suspects == NIL) return {};

  LockForUpkeep(view, true);
  PushLatestSnapshot(view);
  const TimeSpan frozen = TimeSpan::Before(ReadMarks(view, GetActiveSnapshot()).frozen);
  TimeSpan counted;
  bool is_doubtful = false;
  for (auto* mark : Each<StoredMark*>(suspects)) {
    const Footprint inside =
        FootprintOf(states, [&](int64_t time) { return mark->span.Contains(time); });
    if (inside.span.IsEmpty()) continue;
    const bool is_handed_on = KeepersOf(view) != NIL && !inside.span.Intersection(frozen).IsEmpty();
    if (!is_handed_on && FootprintOfHistory(view, inside.span, frozen).span.IsEmpty()) continue;
    if (inside.sum != DecodeDeparture(*mark).sum) {
      is_doubtful = true;
      continue;
    }
    is_doubtful = !RemoveFromHistory(writer, states, mark->span, frozen);
    counted = mark->span.Intersection(frozen);
    DeleteMark(view, mark);
    break;
  }
  if (is_doubtful) RefuseReturningRows(view, partition);
  PopActiveSnapshot();
  CommandCounterIncrement();
  return counted;
}

void FoldDepartures(const ContinuousView& view, bool forget_rows) {
  COLUMNAR_ASSERT(HoldsUpkeepLock(view));
  constexpr int kMostDepartures = 256;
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
  TimeSpan oldest;
  for (int i = 0; i < (forget_rows ? list_length(marks) : surplus); ++i) {
    auto* mark = static_cast<StoredMark*>(list_nth(marks, i));
    DeleteMark(view, mark);
    if (i >= surplus) {
      MarkDeparture(&writer, mark->span, {0, DecodeDeparture(*mark).bounds});
    } else if (mark->span.to != kNoTime) {
      oldest.Cover({std::max(mark->span.from, kTimeBeforeAll), mark->span.to});
    }
  }
  MarkDeparture(&writer, oldest, {0, nullptr});
  writer.Close();
}

}  // namespace columnar::views
