#include "views/compute/compute.h"

#include "base/assertion.h"
#include "options/open_relation.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "table/time_window.h"
#include "views/catalog/own_functions.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/captured_columns.h"
#include "views/compute/identity.h"
#include "views/compute/single_row.h"
#include "views/definition/definition.h"
#include "views/definition/layout.h"
#include "views/definition/program.h"
#include "views/read/live_states.h"
#include "views/write/state_writer.h"

namespace columnar {
namespace views {
namespace {

constexpr const char* kCapturedRowsName = "captured rows";
constexpr const char* kMaintenanceText = "continuous view maintenance";
// Up to this many rows share one cached plan.
constexpr int64_t kFewRows = 32;

bool is_planning_states = false;

Query* RewriteStatesQuery(Query* query) {
  AcquireRewriteLocks(query, true, false);
  return linitial_node(Query, QueryRewrite(query));
}

// Calls `visit` for the part of a rewritten query that reads the states of the inner view.
template <typename Visit>
void WithInnerStates(const ContinuousView& view, Query* rewritten, Visit visit) {
  const Oid states = StatesReadBy(view.sources.driver);
  ForEachQuery(rewritten, [&](Query* level) {
    if (IsCallOf(level->jointree->quals, OwnFunction::kReadStates) &&
        linitial_node(RangeTblEntry, level->rtable)->relid == states) {
      visit(level);
    }
  });
}

// A view that keeps history also counts what the inner view's retention hides.
Query* RewriteOverSources(const ContinuousView& view, Query* query) {
  Query* rewritten = RewriteStatesQuery(query);
  if (view.sources.driver_is_view && view.options.keep_history) {
    WithInnerStates(view, rewritten, [](Query* level) {
      lsecond(castNode(FuncExpr, level->jointree->quals)->args) = makeBoolConst(false, true);
    });
  }
  return rewritten;
}

PlannedStmt* PlanStatesQuery(Query* rewritten, bool may_be_parallel) {
  const bool was_planning = is_planning_states;
  const int options = may_be_parallel && !IsInParallelMode() ? CURSOR_OPT_PARALLEL_OK : 0;
  PlannedStmt* volatile plan = nullptr;
  is_planning_states = true;
  PG_TRY();
  { plan = pg_plan_query(rewritten, kMaintenanceText, options, nullptr); }
  PG_FINALLY();
  { is_planning_states = was_planning; }
  PG_END_TRY();
  return plan;
}

// `become` takes on the right identity. `plan` is called after it, in memory that is freed
// afterwards.
template <typename Plan>
ComputedStates RunStatesQuery(const ContinuousView& view, TupleDesc result_type,
                              SavedIdentity (*become)(const ContinuousView&),
                              QueryEnvironment* environment, Plan plan) {
  COLUMNAR_ASSERT(ActiveSnapshotSet());
  const ComputedStates states =
      ComputedStates::Over(view, tuplestore_begin_heap(false, false, work_mem), result_type);
  MemoryContext outer = MemoryContextSwitchTo(states.row_memory);
  const SavedIdentity saved = become(view);
  DestReceiver* receiver = CreateDestReceiver(DestTuplestore);
  SetTuplestoreDestReceiverParams(receiver, states.rows, outer, false, nullptr, nullptr);
  PlannedStmt* statement = plan();
  QueryDesc* query = CreateQueryDesc(statement, kMaintenanceText, GetActiveSnapshot(),
                                     InvalidSnapshot, receiver, nullptr, environment, 0);
  ExecutorStart(query, 0);
  pg::RunExecutorToEnd(query);
  ExecutorFinish(query);
  ExecutorEnd(query);
  FreeQueryDesc(query);
  RestoreIdentity(saved);
  MemoryContextSwitchTo(outer);
  return states;
}

// The load that the rows come from has the threads that the session may use.
SavedIdentity BecomeOwnerAlone(const ContinuousView& view) {
  SavedIdentity saved = BecomeOwner(view);
  if (saved.settings_level == 0) saved.settings_level = NewGUCNestLevel();
  PinSetting("max_parallel_workers_per_gather", "0");
  return saved;
}

QueryEnvironment* OfferRows(Tuplestorestate* rows, TupleDesc type) {
  auto* named = Allocate<EphemeralNamedRelationData>();
  named->md = {pstrdup(kCapturedRowsName), InvalidOid, type, ENR_NAMED_TUPLESTORE,
               static_cast<double>(tuplestore_tuple_count(rows))};
  named->reldata = rows;
  QueryEnvironment* environment = create_queryEnv();
  register_ENR(environment, named);
  return environment;
}

void ReadCapturedRows(RangeTblEntry* driver, TupleDesc type, double count) {
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_NAMEDTUPLESTORE;
  entry->enrname = pstrdup(kCapturedRowsName);
  entry->enrtuples = count;
  entry->eref = driver->eref;
  entry->inFromCl = true;
  for (int i = 0; i < list_length(entry->eref->colnames); ++i) {
    const auto* column = i < type->natts ? TupleDescAttr(type, i) : nullptr;
    entry->coltypes = lappend_oid(entry->coltypes, column != nullptr ? column->atttypid : BOOLOID);
    entry->coltypmods = lappend_int(entry->coltypmods, column != nullptr ? column->atttypmod : -1);
    entry->colcollations =
        lappend_oid(entry->colcollations, column != nullptr ? column->attcollation : InvalidOid);
  }
  *driver = *entry;
}

void RestrictStates(Query* query, const Node* condition) {
  AddCondition(query, Copy(condition));
  query->hasSubLinks = checkExprHasSubLink(query->jointree->quals);
}

void OrderByOutput(Query* query, int place) {
  TargetEntry* output = list_nth_node(TargetEntry, query->targetList, place);
  SortGroupClause* order = MakeGroupClause(output->expr);
  order->tleSortGroupRef = assignSortGroupRef(output, query->targetList);
  query->sortClause = ListOf({order});
}

// Runs a query that selects the keys and parts of `states`, once `complete` has changed it.
template <typename Complete>
ComputedStates ComputeFromGivenStates(const ContinuousView& view, Tuplestorestate* states,
                                      SavedIdentity (*become)(const ContinuousView&),
                                      Complete complete) {
  TupleDesc type = view.program->result_type;
  const ComputedStates result = RunStatesQuery(view, type, become, OfferRows(states, type), [&] {
    Query* query = SelectFromQuery(SelectStates(view, true, ACL_NO_RIGHTS));
    ReadCapturedRows(linitial_node(RangeTblEntry, query->rtable), type,
                     static_cast<double>(tuplestore_tuple_count(states)));
    for (auto* column : Each<Expr*>(StateExpressions(view.layout))) {
      AddOutput(query, MakeColumnLike(list_length(query->targetList) + 1, column));
    }
    complete(query);
    return PlanStatesQuery(RewriteStatesQuery(query), false);
  });
  tuplestore_end(states);
  return result;
}

PlannedStmt* PlanOverRows(const ContinuousView& view, double count) {
  Query* query = StatesQuery(view);
  if (count > kFewRows) OrderByTime(view.layout, query);
  ReadCapturedRows(FindDriver(query), view.program->row_type, count);
  return PlanStatesQuery(RewriteStatesQuery(query), false);
}

// Returns false if there is no cached plan that may be run.
bool LockCachedPlan(const ViewProgram& program) {
  if (program.few_rows_plan == nullptr || program.is_outdated) return false;
  for (auto* entry : Each<RangeTblEntry*>(program.few_rows_plan->rtable)) {
    if (entry->rtekind == RTE_RELATION) LockRelationOid(entry->relid, AccessShareLock);
  }
  // Taking a lock brings news of what has changed.
  return !program.is_outdated;
}

PlannedStmt* PlanOverFewRows(const ContinuousView& view) {
  ViewProgram* program = view.program;
  if (LockCachedPlan(*program)) return program->few_rows_plan;
  PlannedStmt* plan = PlanOverRows(view, 1);
  if (!program->is_outdated) {
    MemoryContext outer = MemoryContextSwitchTo(view.context);
    program->watched = list_concat_unique_oid(program->watched, plan->relationOids);
    program->few_rows_plan = Copy(plan);
    MemoryContextSwitchTo(outer);
  }
  return plan;
}

// For an integer time column, whose unit is an option of the table.
List* CountConditions(Oid table, const Expr* time, TimeSpan span) {
  const ClosedRange counts = pg::Entry([&] {
    const OpenRelation relation(table, NoLock);
    return TimeWindows(relation.get(), OptionsOf(relation.get()))
        .ValuesOf({span.from, span.to + 1});
  });
  const Expr* count = TypeOf(time) == INT4OID ? MakeCall(F_INT8_INT4, {time}) : time;
  return ListOf({MakeComparison(count, BTGreaterEqualStrategyNumber, Int64GetDatum(counts.first)),
                 MakeComparison(count, BTLessEqualStrategyNumber, Int64GetDatum(counts.last))});
}

// A partition may number its columns differently.
void ReadTable(const ContinuousView& view, RangeTblEntry* driver, Oid table, AttrNumber time_column,
               TimeSpan span) {
  Query* rows = SelectFromRelation(table);
  for (int column = 1; column <= list_length(driver->eref->colnames); ++column) {
    AddOutput(rows, list_member_int(view.sources.driver_columns, column)
                        ? MakeTableColumn(table, DriverColumnIn(view, table, column))
                        : AsExpr(makeBoolConst(false, true)));
  }
  if (time_column != InvalidAttrNumber) {
    Expr* time = MakeTableColumn(table, time_column);
    if (const Oid base = getBaseType(TypeOf(time)); base != TypeOf(time)) {
      time = AsExpr(makeRelabelType(time, base, -1, InvalidOid, COERCE_IMPLICIT_CAST));
    }
    const bool is_count = TypeOf(time) == INT4OID || TypeOf(time) == INT8OID;
    AddCondition(rows, MakeConjunction(is_count ? CountConditions(table, time, span)
                                                : ExactSpanConditions(time, span)));
  }
  *driver = *MakeSubqueryEntry(rows, driver->eref);
}

}  // namespace

ComputedStates ComputedStates::Over(const ContinuousView& view, Tuplestorestate* rows,
                                    TupleDesc type) {
  ComputedStates states{};
  states.view = &view;
  states.rows = rows;
  states.slot = MakeSingleTupleTableSlot(type, &TTSOpsMinimalTuple);
  states.span = TimeSpan::All();
  states.row_memory =
      AllocSetContextCreate(CurrentMemoryContext, "computed states", ALLOCSET_DEFAULT_SIZES);
  return states;
}

bool ComputedStates::Next() {
  const int count_column = list_length(view->layout.keys);
  while (tuplestore_gettupleslot(rows, true, false, slot)) {
    CHECK_FOR_INTERRUPTS();
    MemoryContextReset(row_memory);
    slot_getallattrs(slot);
    MemoryContext outer = MemoryContextSwitchTo(row_memory);
    time = TimeOfState(*view, slot->tts_values, slot->tts_isnull);
    MemoryContextSwitchTo(outer);
    // A fold's rows have more columns, and a count of 0 matters to it.
    const bool is_void = DatumGetInt64(slot->tts_values[count_column]) == 0 &&
                         slot->tts_nvalid == view->layout.ColumnCount() - 1;
    if (!is_void && span.Contains(time)) return true;
  }
  return false;
}

void ComputedStates::Free() {
  if (rows == nullptr) return;
  ExecDropSingleTupleTableSlot(slot);
  tuplestore_end(rows);
  MemoryContextDelete(row_memory);
  rows = nullptr;
}

void LockJoinedTables(const ContinuousView& view) {
  if (view.sources.joined == NIL || LockCachedPlan(*view.program)) return;
  const SavedIdentity saved = BecomeOwner(view);
  PlanOverFewRows(view);
  RestoreIdentity(saved);
}

void LockAllTables(const ContinuousView& view) {
  const SavedIdentity saved = BecomeOwner(view);
  PlanStatesQuery(RewriteStatesQuery(StatesQuery(view)), false);
  RestoreIdentity(saved);
}

ComputedStates ComputeFromRows(const ContinuousView& view, Tuplestorestate* rows) {
  const int64_t count = tuplestore_tuple_count(rows);
  if (count == 1 && HasSingleRowProgram(view)) {
    const ComputedStates states = ComputedStates::Over(
        view, tuplestore_begin_heap(false, false, work_mem), view.program->result_type);
    TupleTableSlot* row = MakeSingleTupleTableSlot(view.program->row_type, &TTSOpsMinimalTuple);
    tuplestore_select_read_pointer(rows, 0);
    tuplestore_rescan(rows);
    tuplestore_gettupleslot(rows, true, false, row);
    if (TupleTableSlot* state = ComputeSingleRow(view, ExecFetchSlotMinimalTuple(row, nullptr))) {
      tuplestore_puttupleslot(states.rows, state);
    }
    return states;
  }
  return RunStatesQuery(view, view.program->result_type, BecomeOwner,
                        OfferRows(rows, view.program->row_type), [&] {
                          return count <= kFewRows ? PlanOverFewRows(view)
                                                   : PlanOverRows(view, static_cast<double>(count));
                        });
}

ComputedStates ComputeFromColumns(const ContinuousView& view, const OfferedRows& captured) {
  Tuplestorestate* rows = tuplestore_begin_heap(false, false, 4 * work_mem);
  const RowOffer outer = row_offer;
  auto* const states = Allocate<ComputedStates>();
  PG_TRY();
  {
    *states = RunStatesQuery(view, view.program->result_type, BecomeOwnerAlone,
                             OfferRows(rows, view.program->row_type), [&] {
                               const bool is_few = captured.rows <= kFewRows;
                               PlannedStmt* plan =
                                   is_few ? PlanOverFewRows(view)
                                          : PlanOverRows(view, static_cast<double>(captured.rows));
                               if (!is_few && pg::Entry([&] { return GroupInEngine(plan); })) {
                                 row_offer = {rows, &captured};
                               } else {
                                 pg::Entry([&] { StoreAsRows(view, captured, rows); });
                               }
                               return plan;
                             });
  }
  PG_FINALLY();
  { row_offer = outer; }
  PG_END_TRY();
  tuplestore_end(rows);
  return *states;
}

ComputedStates ComputeFromTable(const ContinuousView& view, Oid table, AttrNumber time_column,
                                TimeSpan span) {
  COLUMNAR_ASSERT(!view.sources.driver_is_view);
  return RunStatesQuery(view, view.program->result_type, BecomeOwner, nullptr, [&] {
    Query* query = StatesQuery(view);
    OrderByTime(view.layout, query);
    // A partition's own policies do not apply to those who read it through its parent.
    query = RewriteStatesQuery(query);
    ReadTable(view, FindDriver(query), table, time_column, span);
    return PlanStatesQuery(query, true);
  });
}

ComputedStates ComputeFromInnerStates(const ContinuousView& view, TimeSpan span,
                                      bool history_only) {
  const ContinuousView& inner = *InnerView(view);
  return RunStatesQuery(view, view.program->result_type, BecomeOwner, nullptr, [&] {
    Query* query = RewriteOverSources(view, StatesQuery(view));
    const Expr* time = MakeTableColumn(inner.state, inner.layout.KeyColumn(inner.layout.time_key));
    List* conditions = ExactSpanConditions(time, span);
    if (history_only) {
      conditions = lappend(
          conditions, MakeComparison(MakeTableColumn(inner.state, StateLayout::kKindColumn),
                                     BTEqualStrategyNumber,
                                     Int16GetDatum(static_cast<int16_t>(StateKind::kHistory))));
    }
    WithInnerStates(view, query,
                    [&](Query* level) { AddCondition(level, MakeConjunction(conditions)); });
    return PlanStatesQuery(query, false);
  });
}

ComputedStates FoldInOrder(const ContinuousView& view, Tuplestorestate* states) {
  return ComputeFromGivenStates(view, states, BecomeOwner, [&](Query* query) {
    if (view.layout.groups) MergeStates(view.layout, query);
    OrderByOutput(query, view.layout.time_key);
  });
}

ComputedStates FilterStates(const ContinuousView& view, Tuplestorestate* states,
                            const Node* condition) {
  const auto stay = [](const ContinuousView&) { return SaveIdentity(); };
  return ComputeFromGivenStates(view, states, stay,
                                [&](Query* query) { RestrictStates(query, condition); });
}

ComputedStates FilterInOrderOfCount(const ContinuousView& view, Tuplestorestate* states,
                                    const Node* condition) {
  return ComputeFromGivenStates(view, states, BecomeOwner, [&](Query* query) {
    RestrictStates(query, condition);
    OrderByOutput(query, list_length(view.layout.keys));
  });
}

ComputedStates ComputeRegion(const ContinuousView& view, const Region& region, bool as_plain_view) {
  // A transaction that holds its locks already may not have heard of a new partition.
  AcceptInvalidationMessages();
  ComputedStates states = RunStatesQuery(
      view, view.program->result_type, as_plain_view ? UseViewSettings : BecomeOwner, nullptr, [&] {
        Query* query = StatesQuery(view);
        if (as_plain_view && view.options.security_invoker)
          setRuleCheckAsUser(AsNode(query), InvalidOid);
        OrderByTime(view.layout, query);
        // Only bare columns are tested: a key's expression may fail on rows that WHERE keeps out.
        List* conditions = KeyConditions(view, region, false);
        if (const TimeAxis& axis = view.program->axis; axis.source != nullptr) {
          const TimeSpan times = region.span.Widened(axis.slack, axis.width + axis.slack);
          conditions = list_concat(conditions, SpanConditions(AsExpr(axis.source), times));
        }
        AddCondition(query, MakeConjunction(conditions));
        return PlanStatesQuery(RewriteOverSources(view, query), true);
      });
  states.span = region.span;
  return states;
}

ComputedStates ComputeFromStates(const ContinuousView& view, Query* query) {
  return RunStatesQuery(view, ExecCleanTypeFromTL(query->targetList), BecomeOwner, nullptr,
                        [&] { return PlanStatesQuery(query, false); });
}

}  // namespace views

bool IsReadingViewSource() { return views::is_planning_states; }

}  // namespace columnar
