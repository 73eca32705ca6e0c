#include "views/upkeep/packing.h"

#include "base/assertion.h"
#include "pack/repacking.h"
#include "pg/fault_point.h"
#include "pg/memory.h"
#include "pg/nodes.h"
#include "views/compute/compute.h"
#include "views/ddl/create_storage.h"
#include "views/definition/program.h"
#include "views/read/state_cursor.h"
#include "views/upkeep/activity.h"
#include "views/upkeep/repair.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

using Stretches = std::vector<Stretch>;

void NoteLoose(Stretches* stored, const StoredRows& rows) {
  // Where hardly two states have the same time, the list would be as long as the table.
  constexpr size_t kManyStretches = 100'000;
  constexpr int64_t kStatesOfStretch = 1024;
  const int count_column = rows.view->layout.PartColumn(0) - 1;
  const bool is_negative = !rows.is_pack && DatumGetInt64(rows.slot->tts_values[count_column]) < 0;
  const Stretch* last = stored->empty() ? nullptr : &stored->back();
  const bool extends_last = last != nullptr && last->settled == 0 &&
                            (rows.times.from == last->to ||
                             (rows.times.from > last->to && last->loose < kStatesOfStretch &&
                              stored->size() > kManyStretches));
  if (!extends_last) pg::Entry([&] { stored->push_back({rows.times.from}); });
  Stretch& stretch = stored->back();
  stretch.to = rows.times.to;
  stretch.loose += rows.StateCount();
  stretch.has_deleted |= is_negative;
}

// All the packs, and the rows that are new or come after those.
void ListStored(const ContinuousView& view, TimeSpan settled, TimeSpan written, Stretches* stored) {
  TimeSpan unpacked = settled;
  VisitStoredRows(
      view, GetActiveSnapshot(), settled, StoredRows::Search::kPacksOnly,
      [&](const StoredRows& rows) {
        if (!rows.IsFoldedPack()) {
          NoteLoose(stored, rows);
          return true;
        }
        pg::Entry([&] { stored->push_back({rows.times.from, rows.times.to, rows.StateCount()}); });
        unpacked.from = std::max(unpacked.from, std::min(rows.times.to, settled.to));
        return true;
      });
  unpacked.Cover(written.Intersection(settled));
  VisitStoredRows(view, GetActiveSnapshot(), unpacked, StoredRows::Search::kByIndex,
                  [&](const StoredRows& rows) {
                    if (!rows.is_pack && rows.kind != StateKind::kLoaded) NoteLoose(stored, rows);
                    return true;
                  });
}

void Repack(const ContinuousView& view, TimeSpan span) {
  constexpr StateKind kKinds[] = {StateKind::kLive, StateKind::kHistory, StateKind::kReserve};
  Tuplestorestate* states[std::size(kKinds)];
  for (Tuplestorestate*& of_kind : states) of_kind = tuplestore_begin_heap(false, false, work_mem);
  ForEachState(view, span, [&](Relation, const StateCursor& state) {
    const auto* kind = std::ranges::find(kKinds, state.kind);
    if (kind == std::end(kKinds)) return;
    PutFlatRow(states[kind - kKinds], view.program->result_type, state.values(), state.nulls());
    state.Delete();
  });
  pg::Entry([] { pg::FaultPoint("view_pack"); });
  for (size_t i = 0; i < std::size(kKinds); ++i) {
    if (tuplestore_tuple_count(states[i]) == 0) {
      tuplestore_end(states[i]);
      continue;
    }
    StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
    writer.PackAll(span, true);
    FoldInOrder(view, states[i]).Drain([&](Datum* values, bool* nulls) {
      writer.Append(kKinds[i], values, nulls);
    });
    writer.Close();
  }
}

}  // namespace

void PackStates(const ContinuousView& view, TimeSpan written, Effort effort) {
  const bool is_thorough = effort == Effort::kThorough;
  COLUMNAR_ASSERT(HoldsUpkeepLock(view));
  // Bounds how long a background job holds its locks and its snapshot.
  constexpr int64_t kMostStatesOfJob = 2'000'000;
  if (PackLayoutOf(view) == nullptr) return;
  MemoryContext memory =
      AllocSetContextCreate(CurrentMemoryContext, "packing states", ALLOCSET_DEFAULT_SIZES);
  MemoryContext outer = MemoryContextSwitchTo(memory);
  Stretches* stretches = pg::Entry([&] { return pg::NewInContext<Stretches>(memory); });
  PushUpkeepSnapshot(view);
  // In a frozen bucket a negative state is void, and must not cancel a late row.
  const TimeSpan frozen =
      FrozenSpan(view, ReadMarks(view, GetActiveSnapshot()), GetActiveSnapshot());
  TimeSpan settled = SettledSpan(view);
  if (!frozen.IsEmpty()) settled.from = std::max(settled.from, frozen.to + 1);
  if (!settled.IsEmpty()) ListStored(view, settled, written, stretches);
  pg::Entry([&] {
    *stretches =
        ChooseRepacking(std::move(*stretches), {view.program->axis.width, view_pack_threshold,
                                                effort != Effort::kRecentBuckets, is_thorough});
  });
  bool may_go_on = stretches->empty() || !LacksPackColumns(view);
  // That locks readers and writers out until the commit, so a background job stops there.
  if (!may_go_on) may_go_on = TryToAddPackColumns(view) && is_thorough;
  int64_t states = 0;
  for (const Stretch& stretch : *stretches) {
    const TimeSpan span = settled.Intersection({stretch.from, stretch.to});
    if (may_go_on && (is_thorough || states < kMostStatesOfJob)) {
      Repack(view, span);
      states += stretch.settled + stretch.loose;
    } else {
      NoteWrites(view.state, {.rows = 1, .span = span});
    }
  }
  if (states > 0) NoteRepacked(view.state, states);
  PopActiveSnapshot();
  MemoryContextSwitchTo(outer);
  MemoryContextDelete(memory);
  CommandCounterIncrement();
}

}  // namespace columnar::views
