#include "rewrite/states_node.h"

#include <span>

#include "rewrite/answer_node.h"
#include "rewrite/bucket_coverage.h"
#include "rewrite/grouped_query.h"
#include "rewrite/nodes.h"
#include "views/live_states.h"
#include "views/view_catalog.h"

namespace columnar::rewrite {
namespace {

// Places in custom_private and custom_exprs.
enum StatesField : uint8_t { kStateTable, kViewZone, kNeedsZone, kAxis, kBucketCount, kStrategies };
enum StatesExpression : uint8_t { kStatesPlan, kRestPlan, kBoundValues };

// Both ends of a range are read at once, which is one pass over a table that cannot seek.
constexpr size_t kGapsPerScan = 2;

enum class Phase : uint8_t { kStart, kStates, kRest, kDone };

struct StatesState {
  CustomScanState scan;
  SubPlanState* states;
  SubPlanState* rest;
  List* bound_values;  // ExprState
  int bucket_count;
  MemoryContext run_memory;  // reset by each rescan

  Phase phase;
  Bucket axis;
  BucketCoverage* coverage;  // null without an axis
  std::span<const TimeRange> gaps;

  const CustomScan* plan() const { return castNode(CustomScan, scan.ss.ps.plan); }
  void* Field(StatesField field) const { return list_nth(plan()->custom_private, field); }
  int ColumnCount() const { return list_length(plan()->custom_scan_tlist); }
};

StatesState* AsStatesState(CustomScanState* node) { return reinterpret_cast<StatesState*>(node); }

// Starts a subplan again with these values for its parameters.
void Restart(SubPlanState* subplan, const Datum* values) {
  PlanState* plan = subplan->planstate;
  const List* parameters = subplan->subplan->parParam;
  for (int i = 0; i < list_length(parameters); ++i) {
    const int id = list_nth_int(parameters, i);
    plan->state->es_param_exec_vals[id] = {nullptr, values[i], false};
    plan->chgParam = bms_add_member(plan->chgParam, id);
  }
  ExecReScan(plan);
}

AskedRange EvaluateBounds(StatesState* node) {
  AskedRange asked(node->axis.source_type);
  for (int i = 0; i < list_length(node->bound_values); ++i) {
    ExprState* bound = list_nth_node(ExprState, node->bound_values, i);
    bool is_null = false;
    const Datum value = ExecEvalExpr(bound, node->scan.ss.ps.ps_ExprContext, &is_null);
    asked.Narrow(list_nth_int(static_cast<List*>(node->Field(kStrategies)), i),
                 exprType(AsNode(bound->expr)), value, is_null);
  }
  return asked;
}

// Null if, in the session's time zone, the query's buckets cut through the view's.
BucketCoverage* MakeCoverage(StatesState* node, const AskedRange& asked) {
  auto* mappers = static_cast<BucketMapper*>(palloc(node->bucket_count * sizeof(BucketMapper)));
  const int first = node->ColumnCount() - node->bucket_count;
  for (int i = 0; i < node->bucket_count; ++i) {
    Expr* expression = list_nth_node(TargetEntry, node->plan()->custom_scan_tlist, first + i)->expr;
    Bucket bucket;
    if (!RecognizeStoredBucket(expression, &bucket, session_timezone) ||
        bucket.source_type != node->axis.source_type ||
        !BucketsNest(node->axis, bucket, asked.possibly)) {
      return nullptr;
    }
    new (mappers + i) BucketMapper(bucket);
  }
  return Allocate(BucketCoverage(node->axis, std::span(mappers, node->bucket_count), asked));
}

bool IsViewReady(const StatesState* node) {
  const ContinuousView* view =
      FindViewByState(linitial_oid(static_cast<List*>(node->Field(kStateTable))));
  return view != nullptr && WhyNotReady(*view, node->scan.ss.ps.state->es_snapshot) == nullptr;
}

void ReadNextGaps(StatesState* node, bool null_times) {
  if (node->gaps.empty()) {
    node->phase = Phase::kDone;
    return;
  }
  const std::span<const TimeRange> gaps =
      node->gaps.first(std::min(node->gaps.size(), kGapsPerScan));
  node->gaps = node->gaps.subspan(gaps.size());
  const Oid type = node->axis.source_type;
  const Datum values[] = {TimeDatum(type, gaps.front().first), TimeDatum(type, gaps.front().last),
                          TimeDatum(type, gaps.back().first), TimeDatum(type, gaps.back().last),
                          BoolGetDatum(null_times)};
  Restart(node->rest, values);
  node->phase = Phase::kRest;
}

void Start(StatesState* node) {
  pg_tz* view_zone = pg_tzset(strVal(node->Field(kViewZone)));
  // Without a plan for the table, the scan of the states is left to compute what it must.
  const bool uses_view =
      node->rest == nullptr ||
      (IsViewReady(node) && (!boolVal(node->Field(kNeedsZone)) || session_timezone == view_zone));
  node->coverage = nullptr;
  node->gaps = {};
  Expr* axis = AsExpr(node->Field(kAxis));
  if (axis == nullptr) {
    Restart(uses_view ? node->states : node->rest, nullptr);
    node->phase = uses_view ? Phase::kStates : Phase::kRest;
    return;
  }

  MemoryContextReset(node->run_memory);
  MemoryContext outer = MemoryContextSwitchTo(node->run_memory);
  if (!RecognizeStoredBucket(axis, &node->axis, view_zone)) {
    elog(ERROR, "time bucket of continuous view is no longer valid");
  }
  const AskedRange* asked = Allocate(EvaluateBounds(node));
  const bool is_empty = asked->possibly.IsEmpty();
  if (uses_view && !is_empty) node->coverage = MakeCoverage(node, *asked);
  Datum keys[2] = {};
  if (node->coverage != nullptr) {
    keys[0] = node->coverage->LowestKey();
    keys[1] = node->coverage->HighestKey();
  }
  MemoryContextSwitchTo(outer);

  if (node->coverage != nullptr) {
    Restart(node->states, keys);
    node->phase = Phase::kStates;
  } else {
    if (!is_empty) node->gaps = {&asked->possibly, 1};
    ReadNextGaps(node, true);
  }
}

// Puts a state in the scan slot. False if its bucket is left to the table.
bool TakeState(StatesState* node, TupleTableSlot* state) {
  const int stored = node->ColumnCount() - node->bucket_count;
  CopyIntoScanSlot(&node->scan, state, stored);
  if (node->coverage == nullptr) return true;

  TupleTableSlot* slot = node->scan.ss.ss_ScanTupleSlot;
  MemoryContext outer =
      MemoryContextSwitchTo(node->scan.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
  const bool is_null = state->tts_isnull[stored];
  const bool covered = is_null || node->coverage->Covers(state->tts_values[stored]);
  for (int i = 0; covered && i < node->bucket_count; ++i) {
    slot->tts_isnull[stored + i] = is_null;
    slot->tts_values[stored + i] = is_null ? 0 : node->coverage->QueryValue(i);
  }
  MemoryContextSwitchTo(outer);
  return covered;
}

TupleTableSlot* NextState(CustomScanState* scan) {
  StatesState* node = AsStatesState(scan);
  if (node->phase == Phase::kStart) Start(node);
  while (node->phase != Phase::kDone) {
    CHECK_FOR_INTERRUPTS();
    ResetExprContext(scan->ss.ps.ps_ExprContext);
    const bool in_states = node->phase == Phase::kStates;
    TupleTableSlot* row = ExecProcNode((in_states ? node->states : node->rest)->planstate);
    if (TupIsNull(row)) {
      if (in_states && node->coverage != nullptr) node->gaps = node->coverage->Gaps();
      ReadNextGaps(node, false);
    } else if (!in_states) {
      CopyIntoScanSlot(scan, row, node->ColumnCount());
      return ProjectScanSlot(scan);
    } else if (TakeState(node, row)) {
      return ProjectScanSlot(scan);
    }
  }
  return nullptr;
}

SubPlanState* AdoptSubplan(PlanState* parent, void* subplan) {
  if (subplan == nullptr) return nullptr;
  SubPlanState* state = ExecInitSubPlan(castNode(SubPlan, subplan), parent);
  parent->subPlan = lappend(parent->subPlan, state);
  return state;
}

void BeginStates(CustomScanState* scan, EState* estate, int /*flags*/) {
  StatesState* node = AsStatesState(scan);
  const List* expressions = node->plan()->custom_exprs;
  node->states = AdoptSubplan(&scan->ss.ps, list_nth(expressions, kStatesPlan));
  node->rest = AdoptSubplan(&scan->ss.ps, list_nth(expressions, kRestPlan));
  node->bound_values = ExecInitExprList(list_copy_tail(expressions, kBoundValues), &scan->ss.ps);
  node->bucket_count = intVal(node->Field(kBucketCount));
  node->run_memory =
      AllocSetContextCreate(estate->es_query_cxt, "view coverage", ALLOCSET_SMALL_SIZES);
}

// The executor ends subplans itself.
void EndStates(CustomScanState* /*scan*/) {}

void RescanStates(CustomScanState* scan) { AsStatesState(scan)->phase = Phase::kStart; }

CustomExecMethods states_exec_methods;

Node* CreateStatesState(CustomScan* /*plan*/) {
  StatesState* node = Allocate(StatesState{});
  NodeSetTag(node, T_CustomScanState);
  node->scan.methods = &states_exec_methods;
  return AsNode(node);
}

const CustomScanMethods kStatesMethods = {"ViewAndRest", CreateStatesState};

}  // namespace

Plan* MakeStatesNode(const StatesSpec& spec) {
  CustomScan* scan = makeNode(CustomScan);
  scan->methods = &kStatesMethods;
  scan->scan.plan.targetlist = MakeTargetList(spec.columns);
  scan->custom_scan_tlist = MakeTargetList(spec.columns);
  scan->custom_exprs = lappend(lappend(NIL, spec.states), spec.rest);
  List* strategies = NIL;
  for (const TimeBound* bound : Items<TimeBound>(spec.bounds)) {
    scan->custom_exprs = lappend(scan->custom_exprs, bound->value);
    strategies = lappend_int(strategies, bound->strategy);
  }
  void* const fields[] = {
      lappend_oid(NIL, spec.state_table), makeString(pstrdup(pg_get_timezone_name(spec.view_zone))),
      makeBoolean(spec.needs_zone),       spec.axis,
      makeInteger(spec.bucket_count),     strategies};
  for (void* field : fields) scan->custom_private = lappend(scan->custom_private, field);
  return &scan->scan.plan;
}

void RegisterStatesNode() {
  states_exec_methods.CustomName = kStatesMethods.CustomName;
  states_exec_methods.BeginCustomScan = BeginStates;
  states_exec_methods.ExecCustomScan = NextState;
  states_exec_methods.EndCustomScan = EndStates;
  states_exec_methods.ReScanCustomScan = RescanStates;
  RegisterCustomScanMethods(&kStatesMethods);
}

}  // namespace columnar::rewrite
