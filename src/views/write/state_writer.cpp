#include "views/write/state_writer.h"

#include "pg/memory.h"
#include "pg/nodes.h"
#include "table/write/commit_mode.h"
#include "views/catalog/view_catalog.h"
#include "views/definition/program.h"
#include "views/packs/pack_writer.h"
#include "views/upkeep/activity.h"
#include "views/write/departures.h"

namespace columnar::views {
namespace {

// A statement that makes more groups stale than this marks their span of time.
constexpr int64_t kMostGroupMarks = 500;

// A subscriber maintains its own view, and must not be sent this one's rows as well.
constexpr int kStoredRowOptions = TABLE_INSERT_NO_LOGICAL;

// Inserting into a plain btree on one column takes no IndexInfo, which costs as much to make.
List* OpenIndexesOf(Relation table) {
  List* indexes = NIL;
  for (const Oid oid : Each<Oid>(RelationGetIndexList(table))) {
    Relation index = index_open(oid, RowExclusiveLock);
    const auto* form = index->rd_index;
    if (index->rd_rel->relam != BTREE_AM_OID || form->indnatts != 1 ||
        form->indkey.values[0] <= 0) {
      ereport(
          ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
          errmsg("a continuous view cannot maintain index \"%s\"", RelationGetRelationName(index)),
          errhint("Drop it."));
    }
    indexes = lappend(indexes, index);
  }
  return indexes;
}

void StartPacking(StateWriter* writer, TimeSpan span, int64_t least, bool are_folded) {
  if (writer->packs != nullptr || !HasPackColumns(*writer->view, writer->states)) return;
  writer->packed = span;
  writer->pack_memory =
      AllocSetContextCreate(CurrentMemoryContext, "states to pack", ALLOCSET_SMALL_SIZES);
  writer->packs = pg::Entry([&] {
    return pg::NewInContext<PackWriter>(writer->pack_memory, *writer, least, are_folded);
  });
}

void InsertMark(StateWriter* writer, MarkKind kind, TimeSpan span, const char* note,
                const Datum* values, const bool* nulls) {
  Relation table = table_open(writer->view->marks, RowExclusiveLock);
  TupleTableSlot* slot = MakeSingleTupleTableSlot(RelationGetDescr(table), &TTSOpsVirtual);
  ExecStoreAllNullTuple(slot);
  const auto set = [&](int column, Datum value, bool is_null = false) {
    slot->tts_values[column] = value;
    slot->tts_isnull[column] = is_null;
  };
  set(MarkColumn::kKind, Int16GetDatum(static_cast<int16_t>(kind)));
  set(MarkColumn::kTimeFrom, Int64GetDatum(span.from));
  set(MarkColumn::kTimeTo, Int64GetDatum(span.to));
  if (note != nullptr) set(MarkColumn::kNote, CStringGetTextDatum(note));
  if (values != nullptr) {
    int column = MarkColumn::kFirstKey;
    for (const int key : Each<int>(writer->view->program->mark_keys)) {
      set(column++, values[key], nulls[key]);
    }
  }
  table_tuple_insert(table, slot, writer->command, writer->options, nullptr);
  ExecDropSingleTupleTableSlot(slot);
  table_close(table, NoLock);
}

// The buckets of `outer` that rows of `inner` in `span` can fall into.
TimeSpan SpanInOuterView(const ContinuousView& inner, const ContinuousView& outer, TimeSpan span) {
  const TimeAxis& axis = outer.program->axis;
  if (!IsBucketOfInnerTime(outer, inner)) return TimeSpan::All();
  return span.Widened(std::max<int64_t>(axis.width + axis.slack - 1, 0), axis.slack);
}

void MarkViewsOnView(const StateWriter& inner) {
  check_stack_depth();
  for (auto* outer : Each<ContinuousView*>(ViewsOnView(*inner.view))) {
    StateWriter writer = StateWriter::Open(*outer, StateWriter::Purpose::kChange, inner.command);
    writer.MarkBarrier(inner.barrier);
    if (!inner.touched.IsEmpty()) {
      // With joins, only a mark of the whole view is cleared with the care that they need.
      writer.Mark(outer->sources.joined == NIL ? MarkKind::kSpan : MarkKind::kWhole,
                  SpanInOuterView(*inner.view, *outer, inner.touched));
    }
    writer.Close();
  }
}

}  // namespace

StateWriter StateWriter::Open(const ContinuousView& view, Purpose purpose, CommandId command) {
  StateWriter writer{};
  writer.view = &view;
  writer.purpose = purpose;
  writer.options = kStoredRowOptions;
  writer.command = command == InvalidCommandId ? GetCurrentCommandId(true) : command;
  writer.states = table_open(view.state, RowExclusiveLock);
  writer.slot = MakeSingleTupleTableSlot(RelationGetDescr(writer.states), &TTSOpsVirtual);
  writer.indexes = OpenIndexesOf(writer.states);
  if (purpose == Purpose::kChange) {
    pg::Entry([&] {
      NoteDerivedTable(view.state);
      NoteDerivedTable(view.marks);
    });
  }
  return writer;
}

void StateWriter::PackIfMany(int64_t expected, bool are_folded) {
  // Packs that will have to be rewritten pay only for a bulk load.
  constexpr int64_t kThresholdsOfLoad = 16;
  const int64_t least = view_pack_threshold * (are_folded ? 1 : kThresholdsOfLoad);
  if (expected >= least) StartPacking(this, SettledSpan(*view), least, are_folded);
}

void StateWriter::PackAll(TimeSpan span, bool are_folded) {
  StartPacking(this, span, 0, are_folded);
}

void StateWriter::InsertRow(StateKind kind, const Datum* values, const bool* nulls, size_t count) {
  ExecClearTuple(slot);
  slot->tts_values[0] = Int16GetDatum(static_cast<int16_t>(kind));
  slot->tts_isnull[0] = false;
  std::copy_n(values, count, slot->tts_values + 1);
  std::fill(std::copy_n(nulls, count, slot->tts_isnull + 1),
            slot->tts_isnull + slot->tts_tupleDescriptor->natts, true);
  table_tuple_insert(states, ExecStoreVirtualTuple(slot), command, options, nullptr);
  for (Relation index : Each<Relation>(indexes)) {
    if (!index->rd_index->indisready) continue;
    const int column = index->rd_index->indkey.values[0] - 1;
    index_insert(index, &slot->tts_values[column], &slot->tts_isnull[column], &slot->tts_tid,
                 states, UNIQUE_CHECK_NO, false, nullptr);
  }
}

void StateWriter::Append(StateKind kind, const Datum* values, const bool* nulls) {
  const int64_t time = TimeOfState(*view, values, nulls);
  touched.Cover({time, time});
  ++appended;
  if (packs != nullptr && packed.Contains(time) && kind != StateKind::kLoaded) {
    pg::Entry([&] { packs->Add(kind, time, values, nulls); });
  } else {
    InsertRow(kind, values, nulls, view->layout.ColumnCount() - 1);
  }
}

void StateWriter::AppendNegative(StateKind kind, const Datum* values, const bool* nulls) {
  const int count = view->layout.ColumnCount() - 1;
  auto* negative = Allocate<Datum>(count);
  std::copy_n(values, count, negative);
  int column = list_length(view->layout.keys);
  for (auto* part : Each<Aggref*>(view->layout.parts)) {
    if (!nulls[column]) {
      negative[column] =
          DirectFunctionCall1(part->aggtype == INT8OID ? int8um : numeric_uminus, values[column]);
    }
    ++column;
  }
  // As a row, by which upkeep knows that the group has to be folded.
  PackWriter* const packing = std::exchange(packs, nullptr);
  Append(kind, negative, nulls);
  packs = packing;
  pfree(negative);
}

void StateWriter::MarkGroup(const Datum* values, const bool* nulls) {
  const int64_t time = TimeOfState(*view, values, nulls);
  touched.Cover({time, time});
  if (++marked > kMostGroupMarks || view->program->mark_keys == NIL) {
    unlisted.Cover({time, time});
  } else {
    InsertMark(this, MarkKind::kGroup, {time, time}, nullptr, values, nulls);
  }
}

void StateWriter::MarkJoined(int mark_key, NullableDatum value) {
  const int count = list_length(view->layout.keys);
  auto* values = Allocate<Datum>(count);
  auto* nulls = Allocate<bool>(count);
  std::fill_n(nulls, count, true);
  const int key = list_nth_int(view->program->mark_keys, mark_key);
  values[key] = value.value;
  nulls[key] = value.isnull;
  InsertMark(this, MarkKind::kJoined, {mark_key, mark_key}, nullptr, values, nulls);
  touched = TimeSpan::All();
  ++marked;
}

void StateWriter::MarkBarrier(Barrier kind) {
  if (kind == Barrier::kNone) return;
  // The change has also met rows whose states the transaction's snapshot does not see.
  NoteAheadOfTransaction(*view);
  // Only the lack of a barrier tells that a crash has emptied unlogged marks, and the tables with
  // them.
  if (ReadMarks(*view, SnapshotSelf).barrier_count == 0) {
    Mark(MarkKind::kUnbuilt);
    NoteLostDepartures(this);
  }
  Mark(MarkKind::kBarrier, kind == Barrier::kRemoval ? TimeSpan::All() : TimeSpan{});
  barrier = std::max(barrier, kind);
}

void StateWriter::Mark(MarkKind kind, TimeSpan span, const char* note) {
  InsertMark(this, kind, span, note, nullptr, nullptr);
  if (kind == MarkKind::kUnbuilt || kind == MarkKind::kWhole || kind == MarkKind::kSpan) {
    touched.Cover(span);
    ++marked;
  }
}

void StateWriter::Close() {
  if (packs != nullptr) {
    pg::Entry([&] { packs->Finish(); });
    MemoryContextDelete(pack_memory);
  }
  if (!unlisted.IsEmpty()) Mark(MarkKind::kSpan, unlisted);
  for (Relation index : Each<Relation>(indexes)) index_close(index, NoLock);
  ExecDropSingleTupleTableSlot(slot);
  table_close(states, NoLock);
  if (purpose != Purpose::kChange || (touched.IsEmpty() && barrier == Barrier::kNone)) return;
  MarkViewsOnView(*this);
  NoteWrites(view->state, {appended + marked, appended > 0 ? touched : TimeSpan{}, marked > 0});
}

TimeSpan SettledSpan(const ContinuousView& view) {
  // Shippers deliver some seconds late.
  constexpr int64_t kGrace = USECS_PER_MINUTE;
  return TimeSpan::Before(GetCurrentTimestamp() - view.program->axis.width - kGrace);
}

int64_t TimeOfState(const ContinuousView& view, const Datum* values, const bool* nulls) {
  const int key = view.layout.time_key;
  return key < 0 ? kNoTime : TimeOfValue(view.program->axis.type, values[key], nulls[key]);
}

void MarkWholeView(const ContinuousView& view, Barrier barrier) {
  if (view.inserts_only) return;
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  writer.Mark(MarkKind::kWhole);
  writer.MarkBarrier(barrier);
  writer.Close();
}

}  // namespace columnar::views
