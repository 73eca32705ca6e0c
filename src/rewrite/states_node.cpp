#include "rewrite/states_node.h"

#include <span>

#include "pg/nodes.h"
#include "rewrite/answer_node.h"
#include "rewrite/bucket_coverage.h"
#include "rewrite/grouped_query.h"
#include "rewrite/query_buckets.h"
#include "rewrite/rest_query.h"
#include "rewrite/rest_scan.h"
#include "rewrite/states_source.h"
#include "views/catalog/view_catalog.h"
#include "views/read/live_states.h"

namespace columnar::rewrite {
namespace {

// Places in custom_private and custom_exprs.
enum StatesField : uint8_t {
  kStateTable,
  kShapeVarno,
  kShapeTerms,
  kViewZone,
  kNeedsZone,
  kAxis,
  kAxisIsTimeKey,
  kIsBounded,
  kBucketCount,
  kCutCount,
  kStrategies,
  kPartitions,
  kRestQuery
};
enum StatesExpression : uint8_t { kGates, kBoundValues, kRestParameters };

// Gaps are read together, which is one pass over a table that cannot seek.
constexpr size_t kGapsPerScan = 32;

enum class Phase : uint8_t { kStart, kFirstState, kStates, kRest, kDone };

struct StatesState {
  CustomScanState scan;
  RestScan rest;
  ExprState* gates;
  List* bound_values;  // ExprState, as is the next: those of the cuts, and then of the bounds
  List* rest_parameters;
  int bucket_count;
  int cut_count;
  bool is_bounded;
  MemoryContext scan_memory;  // reset by each rescan

  Phase phase;
  Bucket axis;
  BucketCoverage* coverage;  // null without an axis
  bool* cut_is_null;
  std::span<const TimeRange> gaps;  // not read yet

  const CustomScan* plan() const { return castNode(CustomScan, scan.ss.ps.plan); }
  void* Field(StatesField field) const { return list_nth(plan()->custom_private, field); }
  int ColumnCount() const { return list_length(plan()->custom_scan_tlist); }
  int StoredCount() const { return ColumnCount() - bucket_count - cut_count; }
};

StatesState* AsStatesState(void* node) { return static_cast<StatesState*>(node); }

// Returns whether its value is NULL.
bool ApplyComparison(StatesState* node, int index, AskedRange* range) {
  ExprState* bound = list_nth_node(ExprState, node->bound_values, index);
  bool is_null = false;
  const Datum value = ExecEvalExpr(bound, node->scan.ss.ps.ps_ExprContext, &is_null);
  range->Narrow(list_nth_int(static_cast<List*>(node->Field(kStrategies)), index),
                TypeOf(bound->expr), value, is_null);
  return is_null;
}

AskedRange EvaluateBounds(StatesState* node) {
  AskedRange asked(node->axis.source_type);
  for (int i = node->cut_count; i < list_length(node->bound_values); ++i)
    ApplyComparison(node, i, &asked);
  return asked;
}

std::span<const AskedRange> EvaluateCuts(StatesState* node) {
  auto* cuts = Allocate<AskedRange>(node->cut_count);
  node->cut_is_null = Allocate<bool>(node->cut_count);
  for (int i = 0; i < node->cut_count; ++i) {
    node->cut_is_null[i] =
        ApplyComparison(node, i, new (cuts + i) AskedRange(node->axis.source_type));
  }
  return {cuts, static_cast<size_t>(node->cut_count)};
}

// Null if, in the session's time zone, the query's buckets cut through the view's.
BucketCoverage* MakeCoverage(StatesState* node, const AskedRange& asked) {
  auto* mappers = static_cast<BucketMapper*>(palloc(node->bucket_count * sizeof(BucketMapper)));
  const int first = node->StoredCount();
  for (int i = 0; i < node->bucket_count; ++i) {
    Expr* expression = list_nth_node(TargetEntry, node->plan()->custom_scan_tlist, first + i)->expr;
    Bucket bucket;
    if (!RecognizeQueryBucket(expression, &bucket, &node->scan.ss.ps) ||
        bucket.source_type != node->axis.source_type ||
        !BucketsNest(node->axis, bucket, asked.possibly)) {
      return nullptr;
    }
    new (mappers + i) BucketMapper(bucket);
  }
  return PallocCopy(BucketCoverage(node->axis, std::span(mappers, node->bucket_count),
                                   EvaluateCuts(node), asked));
}

const ContinuousView* ViewOf(const StatesState* node) {
  return FindViewByState(linitial_oid(static_cast<List*>(node->Field(kStateTable))));
}

bool IsViewReady(const StatesState* node) {
  const ContinuousView* view = ViewOf(node);
  return view != nullptr && WhyNotReady(*view, node->scan.ss.ps.state->es_snapshot) == nullptr;
}

// Its terms were matched with their functions inlined, and replacing one waits for no reader.
bool HasViewKeptItsMeaning(const StatesState* node) {
  AcceptInvalidationMessages();
  const ContinuousView* view = ViewOf(node);
  return view != nullptr &&
         equal(ExpressionsOf(ShapeOfView(*view, intVal(node->Field(kShapeVarno)))),
               node->Field(kShapeTerms));
}

bool MayHaveGainedPartition(const StatesState* node) {
  return node->Field(kPartitions) != nullptr && !IsViewReady(node);
}

const Query* RestQueryOf(const StatesState* node) {
  return castNode(Query, node->Field(kRestQuery));
}

void ReadNextGaps(StatesState* node) {
  const std::span<const TimeRange> gaps =
      node->gaps.first(std::min(node->gaps.size(), kGapsPerScan));
  node->gaps = node->gaps.subspan(gaps.size());
  node->phase = gaps.empty() ? Phase::kDone : Phase::kRest;
  if (gaps.empty()) return;
  MemoryContext outer = MemoryContextSwitchTo(node->scan_memory);
  const Query* query = RestrictToGaps(RestQueryOf(node), node->axis.source, gaps);
  node->rest.Run(&node->scan.ss.ps, query, node->rest_parameters, /*allows_workers=*/false);
  if (MayHaveGainedPartition(node)) {
    query = RestrictToTables(query, static_cast<List*>(node->Field(kPartitions)));
    node->rest.Run(&node->scan.ss.ps, query, node->rest_parameters, /*allows_workers=*/false);
  }
  MemoryContextSwitchTo(outer);
}

void ReadWholeTable(StatesState* node) {
  node->phase = Phase::kRest;
  node->rest.Run(&node->scan.ss.ps, RestQueryOf(node), node->rest_parameters,
                 /*allows_workers=*/true);
}

// Returns the first phase, which is kRest if the view is of no use this time.
Phase Decide(StatesState* node) {
  if (!ExecQual(node->gates, node->scan.ss.ps.ps_ExprContext)) return Phase::kDone;
  pg_tz* view_zone = pg_tzset(strVal(node->Field(kViewZone)));
  if ((boolVal(node->Field(kNeedsZone)) && session_timezone != view_zone) ||
      !HasViewKeptItsMeaning(node) || !IsViewReady(node)) {
    return Phase::kRest;
  }
  if (Expr* axis = AsExpr(node->Field(kAxis))) {
    if (!RecognizeStoredBucket(axis, &node->axis, view_zone)) return Phase::kRest;
    const AskedRange asked = EvaluateBounds(node);
    if (asked.possibly.IsEmpty()) return Phase::kDone;
    node->coverage = MakeCoverage(node, asked);
    if (node->coverage == nullptr) return Phase::kRest;
    if (node->is_bounded && boolVal(node->Field(kAxisIsTimeKey))) {
      LimitLiveStates(outerPlanState(node), node->coverage->LowestKey(),
                      node->coverage->HighestKey());
    }
  }
  return Phase::kFirstState;
}

void Start(StatesState* node) {
  node->rest.End();
  node->coverage = nullptr;
  node->gaps = {};
  MemoryContextReset(node->scan_memory);
  MemoryContext outer = MemoryContextSwitchTo(node->scan_memory);
  node->phase = Decide(node);
  MemoryContextSwitchTo(outer);
  if (node->phase == Phase::kRest) ReadWholeTable(node);
}

void BeginStates(CustomScanState* scan, EState* estate, int flags) {
  StatesState* node = AsStatesState(scan);
  const List* expressions = node->plan()->custom_exprs;
  PlanState* self = &scan->ss.ps;
  outerPlanState(node) = ExecInitNode(outerPlan(node->plan()), estate, flags);
  node->gates = ExecInitQual(list_nth_node(List, expressions, kGates), self);
  node->bound_values = ExecInitExprList(list_nth_node(List, expressions, kBoundValues), self);
  node->rest_parameters = ExecInitExprList(list_nth_node(List, expressions, kRestParameters), self);
  node->bucket_count = intVal(node->Field(kBucketCount));
  node->cut_count = intVal(node->Field(kCutCount));
  node->is_bounded = boolVal(node->Field(kIsBounded));
  node->scan_memory =
      AllocSetContextCreate(estate->es_query_cxt, "view coverage", ALLOCSET_SMALL_SIZES);
}

void EndStates(CustomScanState* scan) {
  AsStatesState(scan)->rest.End();
  ExecEndNode(outerPlanState(scan));
}

void ExplainStates(CustomScanState* scan, List* /*ancestors*/, ExplainState* explain) {
  AsStatesState(scan)->rest.Explain(explain);
}

void RescanStates(CustomScanState* scan) {
  AsStatesState(scan)->phase = Phase::kStart;
  if (outerPlanState(scan)->chgParam == nullptr) ExecReScan(outerPlanState(scan));
}

CustomExecMethods states_exec_methods;

Node* CreateStatesState(CustomScan* /*plan*/) {
  StatesState* node = PallocCopy(StatesState{});
  NodeSetTag(node, T_CustomScanState);
  node->scan.methods = &states_exec_methods;
  return AsNode(node);
}

const CustomScanMethods kStatesMethods = {"ViewAndRest", CreateStatesState};

}  // namespace

int StoredColumnCount(PlanState* scan) { return AsStatesState(scan)->StoredCount(); }

bool IsReadingStates(PlanState* scan) {
  StatesState* node = AsStatesState(scan);
  if (node->phase == Phase::kStart) Start(node);
  return node->phase == Phase::kFirstState || node->phase == Phase::kStates;
}

bool NoteStatesRead(PlanState* scan, bool has_states) {
  StatesState* node = AsStatesState(scan);
  // Only now has the scan of the states settled which partitions they stand for.
  if (std::exchange(node->phase, Phase::kStates) == Phase::kFirstState &&
      MayHaveGainedPartition(node)) {
    ReadWholeTable(node);
    return false;
  }
  if (has_states) return true;
  if (node->coverage != nullptr) node->gaps = node->coverage->Gaps();
  ReadNextGaps(node);
  return false;
}

TupleTableSlot* TestBucket(PlanState* scan, NullableDatum axis) {
  StatesState* node = AsStatesState(scan);
  if (axis.isnull ? node->is_bounded : !node->coverage->Covers(axis.value)) return nullptr;
  TupleTableSlot* slot = node->scan.ss.ss_ScanTupleSlot;
  int column = node->StoredCount();
  for (int i = 0; i < node->bucket_count; ++i, ++column) {
    slot->tts_isnull[column] = axis.isnull;
    slot->tts_values[column] = axis.isnull ? 0 : node->coverage->QueryValue(i);
  }
  for (int i = 0; i < node->cut_count; ++i, ++column) {
    slot->tts_isnull[column] = axis.isnull || node->cut_is_null[i];
    slot->tts_values[column] = BoolGetDatum(node->coverage->PassesCut(i));
  }
  return slot;
}

TupleTableSlot* NextStateOrRest(CustomScanState* scan) {
  StatesState* node = AsStatesState(scan);
  ExprContext* context = scan->ss.ps.ps_ExprContext;
  while (IsReadingStates(&scan->ss.ps)) {
    CHECK_FOR_INTERRUPTS();
    ResetExprContext(context);
    TupleTableSlot* state = ExecProcNode(outerPlanState(node));
    if (!NoteStatesRead(&scan->ss.ps, !TupIsNull(state))) break;
    const int stored = node->StoredCount();
    CopyIntoScanSlot(scan, state, stored);
    MemoryContext outer = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
    const bool is_covered =
        node->coverage == nullptr ||
        TestBucket(&scan->ss.ps, {state->tts_values[stored], state->tts_isnull[stored]}) != nullptr;
    MemoryContextSwitchTo(outer);
    if (is_covered) return ProjectScanSlot(scan);
  }
  while (node->phase == Phase::kRest) {
    CHECK_FOR_INTERRUPTS();
    ResetExprContext(context);
    if (TupleTableSlot* row = node->rest.Next()) {
      CopyIntoScanSlot(scan, row, node->ColumnCount());
      return ProjectScanSlot(scan);
    }
    ReadNextGaps(node);
  }
  return nullptr;
}

Plan* MakeStatesNode(const StatesSpec& spec) {
  CustomScan* scan = makeNode(CustomScan);
  scan->methods = &kStatesMethods;
  scan->scan.plan.lefttree = spec.states;
  scan->scan.plan.targetlist = MakeTargetList(spec.columns);
  scan->custom_scan_tlist = MakeTargetList(spec.columns);
  List* values = NIL;
  List* strategies = NIL;
  for (const TimeBound* bound : Each<TimeBound*>(list_concat_copy(spec.cuts, spec.bounds))) {
    values = lappend(values, bound->value);
    strategies = lappend_int(strategies, bound->strategy);
  }
  scan->custom_exprs = lappend(lappend(lappend(NIL, spec.gates), values), spec.rest_parameters);
  void* const fields[] = {lappend_oid(NIL, spec.state_table),
                          makeInteger(static_cast<int>(spec.shape->varno)),
                          Copy(ExpressionsOf(*spec.shape)),
                          makeString(pstrdup(pg_get_timezone_name(spec.view_zone))),
                          makeBoolean(spec.needs_zone),
                          spec.axis,
                          makeBoolean(spec.axis_is_time_key),
                          makeBoolean(spec.is_bounded),
                          makeInteger(spec.bucket_count),
                          makeInteger(list_length(spec.cuts)),
                          strategies,
                          spec.partitions,
                          spec.rest};
  for (void* field : fields) scan->custom_private = lappend(scan->custom_private, field);
  return &scan->scan.plan;
}

void RegisterStatesNode() {
  states_exec_methods.CustomName = kStatesMethods.CustomName;
  states_exec_methods.BeginCustomScan = BeginStates;
  states_exec_methods.ExecCustomScan = NextStateOrRest;
  states_exec_methods.EndCustomScan = EndStates;
  states_exec_methods.ReScanCustomScan = RescanStates;
  states_exec_methods.ExplainCustomScan = ExplainStates;
  RegisterCustomScanMethods(&kStatesMethods);
  RegisterBatchNode({&kStatesMethods, MakeStatesSource});
}

}  // namespace columnar::rewrite
