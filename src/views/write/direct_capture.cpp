#include "views/write/direct_capture.h"

#include "pg/guard.h"
#include "pg/hooks.h"
#include "pg/nodes.h"
#include "table/column_type.h"
#include "table/write/batch_observer.h"
#include "views/catalog/own_functions.h"
#include "views/catalog/view_catalog.h"
#include "views/definition/program.h"
#include "views/upkeep/restore.h"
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

// Rows of the driver, or of a partition of it, on their way to the program's row_type.
struct CapturedColumns {
  int count;
  int* from;  // from 0, as is the next
  int* to;
  Datum* values;
  bool* nulls;

  static CapturedColumns Of(const ContinuousView& view, Oid table) {
    const int count = list_length(view.sources.driver_columns);
    const int width = view.program->row_type->natts;
    const CapturedColumns columns = {count, Allocate<int>(count), Allocate<int>(count),
                                     Allocate<Datum>(width), Allocate<bool>(width)};
    std::fill_n(columns.nulls, width, true);
    const Oid driver = view.sources.driver;
    for (int i = 0; i < count; ++i) {
      const auto column = static_cast<AttrNumber>(list_nth_int(view.sources.driver_columns, i));
      columns.from[i] =
          (table == driver ? column : get_attnum(table, get_attname(driver, column, false))) - 1;
      columns.to[i] = column - 1;
    }
    return columns;
  }
};

// Stands in for the compiled WHEN clause.
struct CaptureClause {
  ExprState base;
  const ContinuousView* view;
  CapturedColumns columns;
};

Datum CaptureInsertedRow(ExprState* state, ExprContext* context, bool* is_null) {
  const auto& clause = *reinterpret_cast<CaptureClause*>(state);
  const CapturedColumns& columns = clause.columns;
  for (int i = 0; i < columns.count; ++i) {
    const int to = columns.to[i];
    columns.values[to] =
        slot_getattr(context->ecxt_outertuple, columns.from[i] + 1, &columns.nulls[to]);
  }
  pg::Entry(
      [&] { AddPendingRow(*clause.view, RowEvent::kPlain, false, columns.values, columns.nulls); });
  *is_null = false;
  return BoolGetDatum(false);
}

void ProvideCaptureClauses(ResultRelInfo* target, MemoryContext memory) {
  const Oid table = RelationGetRelid(target->ri_RelationDesc);
  MemoryContext outer = MemoryContextSwitchTo(memory);
  for (int i = 0; i < target->ri_TrigDesc->numtriggers; ++i) {
    const Trigger& trigger = target->ri_TrigDesc->triggers[i];
    const ContinuousView* view = ViewTakingInserts(target->ri_RelationDesc, trigger);
    if (view == nullptr || !FollowsRowsOf(*view, atooid(trigger.tgargs[1]))) continue;
    auto* clause = Allocate<CaptureClause>();
    NodeSetTag(clause, T_ExprState);
    clause->base.flags = EEO_FLAG_IS_QUAL;
    clause->base.evalfunc = CaptureInsertedRow;
    clause->view = view;
    clause->columns = CapturedColumns::Of(*view, table);
    target->ri_TrigWhenExprs[i] = &clause->base;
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

void CaptureBatch(const ContinuousView& view, Relation table, const RowBatch& rows) {
  const CapturedColumns columns = CapturedColumns::Of(view, RelationGetRelid(table));
  const RowEvent event =
      IsRestoringInto(view, RelationGetRelid(table)) ? RowEvent::kRestore : RowEvent::kPlain;
  auto* types = Allocate<ColumnType>(columns.count);
  // The values of each dictionary, made once.
  auto** entries = Allocate<Datum*>(columns.count);
  for (int i = 0; i < columns.count; ++i) {
    const Column& column = rows.columns[columns.from[i]];
    types[i] = ColumnType::Of(*TupleDescAttr(RelationGetDescr(table), columns.from[i]));
    if (column.IsDictionary()) entries[i] = Allocate<Datum>(column.entries());
  }
  for (uint32_t row = 0; row < rows.rows(); ++row) {
    for (int i = 0; i < columns.count; ++i) {
      const Column& column = rows.columns[columns.from[i]];
      const int to = columns.to[i];
      columns.nulls[to] = column.IsNull(row);
      if (columns.nulls[to]) continue;
      const uint32_t entry = column.EntryOf(row);
      if (entries[i] != nullptr && entries[i][entry] == 0)
        entries[i][entry] = EntryToDatum(column, types[i], entry);
      columns.values[to] =
          entries[i] != nullptr ? entries[i][entry] : EntryToDatum(column, types[i], entry);
    }
    AddPendingRow(view, event, false, columns.values, columns.nulls);
  }
}

class ViewObserver final : public BatchObserver {
 public:
  bool Replaces(Relation table, const Trigger& trigger) override {
    return pg::Call([&] { return ViewTakingInserts(table, trigger) != nullptr; });
  }

  void Observe(Relation table, const RowBatch& rows, CommandId /*cid*/) override {
    pg::Call([&] {
      MemoryContext memory =
          AllocSetContextCreate(CurrentMemoryContext, "observed rows", ALLOCSET_DEFAULT_SIZES);
      MemoryContext outer = MemoryContextSwitchTo(memory);
      for (auto* follower : Each<Follower*>(FollowersOf(RelationGetRelid(table)))) {
        const ContinuousView* view = FindViewByState(follower->state);
        if (view == nullptr) continue;
        if (FollowsRowsOf(*view, follower->source)) {
          CaptureBatch(*view, table, rows);
        } else {
          AddPendingStaleness(*view);
        }
      }
      MemoryContextSwitchTo(outer);
      MemoryContextDelete(memory);
    });
  }
};

ViewObserver view_observer;

}  // namespace

void InitDirectCapture() {
  batch_observer = &view_observer;
  pg::AroundExecutorStart(pg::Phase::kViews, StartInsert);
}

}  // namespace columnar::views
