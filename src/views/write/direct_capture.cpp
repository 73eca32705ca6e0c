#include "views/write/direct_capture.h"

#include "pg/guard.h"
#include "pg/hooks.h"
#include "pg/memory.h"
#include "pg/nodes.h"
#include "table/write/batch_observer.h"
#include "views/catalog/own_functions.h"
#include "views/catalog/view_catalog.h"
#include "views/definition/program.h"
#include "views/upkeep/restore.h"
#include "views/write/arrivals.h"
#include "views/write/pending.h"

namespace columnar::views {
namespace {

// The view that `trigger` captures inserts for. Null for any other trigger, and if the rows need
// more than to be handed on.
const ContinuousView* ViewTakingInserts(Relation table, const Trigger& trigger) {
  if (!trigger.tgisinternal || trigger.tgqual == nullptr || !TRIGGER_FOR_INSERT(trigger.tgtype) ||
      trigger.tgfoid != OidOf(OwnFunction::kFollowTable)) {
    return nullptr;
  }
  const ContinuousView* view = FindViewByState(atooid(trigger.tgargs[0]));
  if (view == nullptr || pg::HasVirtualColumns(table) || MayBeInTruncation(RelationGetRelid(table)))
    return nullptr;
  return view;
}

// Stands in for the compiled WHEN clause.
struct CaptureClause {
  ExprState base;
  const ContinuousView* view;
  Oid table;
  AttrNumber* columns;  // in the table, of each of the driver's that the view uses
  Datum* values;        // a row of the program's row_type
  bool* nulls;
};

Datum CaptureInsertedRow(ExprState* state, ExprContext* context, bool* is_null) {
  const auto& clause = *reinterpret_cast<CaptureClause*>(state);
  const AttrNumber* from = clause.columns;
  for (const int to : Each<int>(clause.view->sources.driver_columns)) {
    clause.values[to - 1] = slot_getattr(context->ecxt_outertuple, *from++, &clause.nulls[to - 1]);
  }
  pg::Entry([&] {
    NoteArrivingRows(*clause.view, clause.table, 1);
    AddPendingRow(*clause.view, RowEvent::kPlain, false, clause.values, clause.nulls);
  });
  *is_null = false;
  return BoolGetDatum(false);
}

ExprState* MakeCaptureClause(const ContinuousView& view, Oid table) {
  const List* used = view.sources.driver_columns;
  const int width = view.program->row_type->natts;
  auto* clause = Allocate<CaptureClause>();
  NodeSetTag(clause, T_ExprState);
  clause->base.flags = EEO_FLAG_IS_QUAL;
  clause->base.evalfunc = CaptureInsertedRow;
  clause->view = &view;
  clause->table = table;
  clause->columns = Allocate<AttrNumber>(list_length(used));
  for (int i = 0; i < list_length(used); ++i)
    clause->columns[i] = DriverColumnIn(view, table, list_nth_int(used, i));
  clause->values = Allocate<Datum>(width);
  clause->nulls = Allocate<bool>(width);
  std::fill_n(clause->nulls, width, true);
  return &clause->base;
}

void ProvideCaptureClauses(ResultRelInfo* target, MemoryContext memory) {
  const Oid table = RelationGetRelid(target->ri_RelationDesc);
  MemoryContext outer = MemoryContextSwitchTo(memory);
  for (int i = 0; i < target->ri_TrigDesc->numtriggers; ++i) {
    const Trigger& trigger = target->ri_TrigDesc->triggers[i];
    const ContinuousView* view = ViewTakingInserts(target->ri_RelationDesc, trigger);
    if (view == nullptr || !FollowsRowsOf(*view, atooid(trigger.tgargs[1]))) continue;
    target->ri_TrigWhenExprs[i] = MakeCaptureClause(*view, table);
  }
  MemoryContextSwitchTo(outer);
}

[[gnu::hot]] void StartInsert(const pg::StartCall& call) {
  call.Run();
  const QueryDesc& query = *call.query;
  if (query.operation != CMD_INSERT || !IsA(query.planstate, ModifyTableState)) return;
  ResultRelInfo* target = castNode(ModifyTableState, query.planstate)->resultRelInfo;
  if (target->ri_TrigDesc != nullptr && !IsRestoreSession())
    ProvideCaptureClauses(target, query.estate->es_query_cxt);
}

void CaptureBatch(Oid table, const RowBatch& rows) {
  for (auto* follower : Each<Follower*>(FollowersOf(table))) {
    const ContinuousView* view = FindViewByState(follower->state);
    if (view == nullptr) continue;
    if (FollowsRowsOf(*view, follower->source)) {
      AddPendingColumns(*view,
                        IsRestoringInto(*view, table) ? RowEvent::kRestore : RowEvent::kPlain,
                        table, rows);
    } else {
      AddPendingStaleness(*view);
    }
  }
}

class ViewObserver final : public BatchObserver {
 public:
  bool Replaces(Relation table, const Trigger& trigger) override {
    return pg::Call([&] { return ViewTakingInserts(table, trigger) != nullptr; });
  }

  void Observe(Relation table, const RowBatch& rows, CommandId /*cid*/) override {
    const pg::ScratchContext scratch;
    pg::Call([&] { CaptureBatch(RelationGetRelid(table), rows); });
  }
};

ViewObserver view_observer;

}  // namespace

void InitDirectCapture() {
  batch_observer = &view_observer;
  pg::AroundExecutorStart(pg::Phase::kViews, StartInsert);
}

}  // namespace columnar::views
