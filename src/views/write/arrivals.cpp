#include "views/write/arrivals.h"

#include "pg/hooks.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/write/departures.h"
#include "views/write/pending.h"

namespace columnar::views {
namespace {

// Only a hint of where to look, so one that a rolled-back subtransaction has left is harmless.
struct Arrival {
  Oid state;
  CommandId command;
  TimeSpan span;
  List* partitions;  // FilledPartitions
};

// In TopTransactionContext.
List* open_arrivals = NIL;

Arrival* FindArrival(const ContinuousView& view, CommandId command) {
  for (auto* arrival : Each<Arrival*>(open_arrivals)) {
    if (arrival->state == view.state && (arrival->command == command || IsLogicalWorker()))
      return arrival;
  }
  return nullptr;
}

FilledPartition* FilledPartitionOf(Arrival* arrival, Oid table) {
  // Rows mostly go on to the partition that was reached last.
  for (int i = list_length(arrival->partitions) - 1; i >= 0; --i) {
    auto* filled = static_cast<FilledPartition*>(list_nth(arrival->partitions, i));
    if (filled->table == table) return filled;
  }
  FilledPartition* filled = PallocCopy(FilledPartition{table, 0});
  arrival->partitions = lappend(arrival->partitions, filled);
  return filled;
}

[[gnu::hot]] Arrival* TakeArrival(CommandId first) {
  for (auto* arrival : Each<Arrival*>(open_arrivals)) {
    if (arrival->command < first) continue;
    open_arrivals = list_delete_ptr(open_arrivals, arrival);
    return arrival;
  }
  return nullptr;
}

[[gnu::hot]] void ForgetArrivals(XactEvent event) {
  if (pg::EndsTransaction(event)) open_arrivals = NIL;
}

}  // namespace

void NoteArrivingRows(const ContinuousView& view, Oid table, int64_t rows) {
  // To a view that follows inserts only, a copy is as much an insert as any other.
  if (table == view.sources.driver || view.inserts_only) return;
  MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);
  const CommandId command = WritingCommand();
  Arrival* arrival = FindArrival(view, command);
  if (arrival == nullptr) {
    arrival = PallocCopy(Arrival{view.state, command, {}, NIL});
    open_arrivals = lappend(open_arrivals, arrival);
  }
  FilledPartitionOf(arrival, table)->rows += rows;
  MemoryContextSwitchTo(outer);
}

void NoteArrivingTimes(const ContinuousView& view, CommandId command, TimeSpan span) {
  if (Arrival* arrival = FindArrival(view, command)) arrival->span.Cover(span);
}

[[gnu::hot]] void CheckArrivals(CommandId first) {
  while (Arrival* arrival = TakeArrival(first)) {
    if (const ContinuousView* view = FindViewByState(arrival->state))
      TakeBackInsertedRows(*view, arrival->partitions, arrival->span);
    list_free_deep(arrival->partitions);
    pfree(arrival);
  }
}

void InitArrivals() { pg::OnTransaction(pg::Phase::kViews, ForgetArrivals); }

}  // namespace columnar::views
