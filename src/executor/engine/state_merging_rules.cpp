#include "executor/engine/state_merging_rules.h"

#include "engine/aggregates/own_functions.h"
#include "pg/compat_views.h"
#include "pg/function_catalog.h"
#include "pg/guard.h"

namespace columnar {
namespace {

struct AggregateRow {
  FormData_pg_aggregate form = {};
  bool has_initial_value = false;

  explicit AggregateRow(Oid function) {
    HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
    if (row == nullptr) return;
    form = *reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(row));
    has_initial_value = !heap_attisnull(row, Anum_pg_aggregate_agginitval, nullptr);
    ReleaseSysCache(row);
  }
};

Expr* LowerTotal(const AggregateUse& use, AggregateCalls& calls) {
  AggregateCall call;
  call.function = MakeCheckedBigintSum();
  call.arguments = {calls.Argument(use, use.argument())};
  return calls.Result(use, "checked sum", std::move(call), 0, use.type);
}

// Known by the symbol of the aggregate's combine function.
struct StateMerger {
  std::string_view combine;
  AggregateFunctionPtr (*make)();
};

constexpr StateMerger kStateMergers[] = {
    {"columnar_first_combine", [] { return MakeTimedStateMerger(false); }},
    {"columnar_last_combine", [] { return MakeTimedStateMerger(true); }},
    {"columnar_distinct_combine", [] { return MakeStateMerger(PackedKind::kDistinctSketch); }},
    {"columnar_percentile_combine",
     [] { return MakeStateMerger(PackedKind::kPercentileAtFraction); }},
    {"columnar_percentile_sketch_combine",
     [] { return MakeStateMerger(PackedKind::kPercentileSketch); }},
    {"columnar_counter_combine", [] { return MakeStateMerger(PackedKind::kCounterSamples); }},
};

Oid MergedAggregate(const AggregateUse& use) {
  const auto* name = reinterpret_cast<const Const*>(use.argument(0));
  return IsA(name, Const) && !name->constisnull ? DatumGetObjectId(name->constvalue) : InvalidOid;
}

const StateMerger* MergerFor(const AggregateUse& use) {
  const Oid combine = AggregateRow(MergedAggregate(use)).form.aggcombinefn;
  if (!OidIsValid(combine) || use.type != BYTEAOID || use.distinct != nullptr) return nullptr;
  const auto* found =
      std::ranges::find(kStateMergers, pg::CSymbolOf(combine), &StateMerger::combine);
  return found == std::end(kStateMergers) ? nullptr : found;
}

Expr* LowerMergedStates(const AggregateUse& use, AggregateCalls& calls) {
  const StateMerger* merger = pg::Call([&] {
    const Oid aggregate = MergedAggregate(use);
    aclcheck_error(pg::CheckExecutePrivilege(aggregate), OBJECT_AGGREGATE,
                   get_func_name(aggregate));
    const StateMerger* found = MergerFor(use);
    if (found == nullptr) elog(ERROR, "aggregate %u has changed", aggregate);
    return found;
  });
  AggregateCall call;
  call.function = merger->make();
  call.arguments = {calls.Argument(use, use.argument(1))};
  return calls.Result(use, std::string(merger->combine), std::move(call), 0, use.type);
}

const char* ObstacleToMerging(const AggregateUse& use) {
  return MergerFor(use) != nullptr ? nullptr : "the engine cannot merge these states";
}

constexpr AggregateRule kTotalRule = {LowerTotal, nullptr, false};
constexpr AggregateRule kMergingRule = {LowerMergedStates, ObstacleToMerging, false};

}  // namespace

const AggregateRule* StateMergingRuleFor(Oid function) {
  const AggregateRow row(function);
  if (row.form.aggtransfn == F_INT8PL) {
    const bool is_total = !OidIsValid(row.form.aggfinalfn) && !row.has_initial_value &&
                          row.form.aggkind == AGGKIND_NORMAL && row.form.aggtranstype == INT8OID;
    return is_total ? &kTotalRule : nullptr;
  }
  const bool merges = OidIsValid(row.form.aggfinalfn) &&
                      pg::CSymbolOf(row.form.aggtransfn) == "columnar_state_merge" &&
                      pg::CSymbolOf(row.form.aggfinalfn) == "columnar_state_export";
  return merges ? &kMergingRule : nullptr;
}

}  // namespace columnar
