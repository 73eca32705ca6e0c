#include <cmath>
#include <utility>

#include "executor/accumulator.h"
#include "executor/expression_shapes.h"
#include "executor/partial_states.h"
#include "pg/guard.h"
#include "vector/reductions.h"

namespace columnar {
namespace {

// The block's statistics, if all of its rows are in one group.
std::optional<Zone> ZoneOfWholeBatch(Expression& argument, Batch& batch, const GroupedRows& rows) {
  if (rows.runs.size() != 1 || rows.rows.size() != batch.rows()) return std::nullopt;
  return argument.ZoneOf(batch);
}

template <typename State>
class StateArray : public Accumulator {
 public:
  void Grow(uint32_t groups) final {
    while (states_.size() < groups) states_.push_back(State{});
  }
  size_t MemoryBytes() const final { return states_.size() * sizeof(State); }
  void Clear() final { states_.clear(); }

 protected:
  Buffer<State> states_;
};

class CountAccumulator final : public StateArray<int64_t> {
 public:
  // Null for count(*).
  explicit CountAccumulator(ExpressionPtr argument) : argument_(std::move(argument)) {}

  void Add(Batch& batch, const GroupedRows& rows) override {
    if (!argument_) return CountAll(rows);
    if (const std::optional<Zone> zone = argument_->ZoneOf(batch)) {
      if (!zone->has_nulls) return CountAll(rows);
      if (ZoneOfWholeBatch(*argument_, batch, rows)) {
        states_[rows.runs[0].group] += batch.rows() - zone->values.null_count;
        return;
      }
    }
    const Column& column = argument_->Evaluate(batch, rows.rows);
    CountAll(rows.Narrow(PresentRows(column, rows.rows, present_), runs_));
  }

  NullableDatum Partial(GroupId group) override { return {Int64GetDatum(states_[group]), false}; }

 private:
  void CountAll(const GroupedRows& rows) {
    int64_t* counts = states_.data();
    rows.ForEachRun([counts](GroupId group, Rows run) { counts[group] += std::ssize(run); });
  }

  ExpressionPtr argument_;
  Selection present_;
  Buffer<GroupRun> runs_;
};

template <typename State>
class ReducingAccumulator final : public StateArray<State> {
 public:
  using Exporter = NullableDatum (*)(const State&);

  ReducingAccumulator(ExpressionPtr argument, Exporter exporter)
      : argument_(std::move(argument)), exporter_(exporter) {}

  void Add(Batch& batch, const GroupedRows& rows) override {
    if constexpr (requires { &State::AddZone; }) {
      const std::optional<Zone> zone = ZoneOfWholeBatch(*argument_, batch, rows);
      if (zone && this->states_[rows.runs[0].group].AddZone(*zone, batch.rows())) return;
    }
    Reduce(argument_->Evaluate(batch, rows.rows), rows, this->states_.data(), scratch_);
  }

  NullableDatum Partial(GroupId group) override { return exporter_(this->states_[group]); }

 private:
  ExpressionPtr argument_;
  Exporter exporter_;
  ReductionScratch<typename State::Value> scratch_;
};

using AccumulatorFactory = std::unique_ptr<Accumulator> (*)(ExpressionPtr argument);

template <typename State, NullableDatum (*kExporter)(const State&)>
std::unique_ptr<Accumulator> MakeReducing(ExpressionPtr argument) {
  return std::make_unique<ReducingAccumulator<State>>(std::move(argument), kExporter);
}

std::unique_ptr<Accumulator> MakeCounting(ExpressionPtr argument) {
  return std::make_unique<CountAccumulator>(std::move(argument));
}

Datum FloatDatum(float value) { return Float4GetDatum(value); }
Datum FloatDatum(double value) { return Float8GetDatum(value); }

template <bool kGreatest>
NullableDatum AsInteger(const IntegerExtreme<kGreatest>& state) {
  return {static_cast<Datum>(state.best), !state.has_value};
}
template <typename Float, bool kGreatest>
NullableDatum AsFloat(const FloatExtreme<kGreatest>& state) {
  return {FloatDatum(static_cast<Float>(state.best)), !state.has_value};
}
template <typename Float>
NullableDatum AsFloatSum(const FloatSum<Float>& state) {
  return {FloatDatum(state.sum), state.count == 0};
}
NullableDatum AsMean(const FloatMean& state) { return AsMoments(state); }
NullableDatum AsWidenedMean(const WidenedSum& state) {
  // Beside an infinite sum, finite deviations would be taken for an overflow when states combine.
  return AsMoments(
      {static_cast<double>(state.count), state.sum, std::isfinite(state.sum) ? 0 : NAN});
}

// PostgreSQL lets avg share its state with a variance of the same argument.
bool NeedsDeviations(const Aggref* aggregate, const List* siblings) {
  for (int place = 0; place < list_length(siblings); ++place) {
    if (!IsA(ExprAt(siblings, place), Aggref)) continue;
    const Aggref* other = list_nth_node(Aggref, siblings, place);
    if (other->aggtransno == aggregate->aggtransno && other->aggfnoid != F_AVG_FLOAT4 &&
        other->aggfnoid != F_AVG_FLOAT8) {
      return true;
    }
  }
  return false;
}

// Jumps.
Oid BuiltInTransitionFunction(const Aggref* aggregate) {
  if (aggregate->aggfnoid >= FirstGenbkiObjectId) return InvalidOid;
  HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
  const Oid function = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(tuple))->aggtransfn;
  ReleaseSysCache(tuple);
  return function;
}

// Jumps.
AccumulatorFactory FactoryFor(const Aggref* aggregate, const List* siblings) {
  switch (BuiltInTransitionFunction(aggregate)) {
    case F_INT8INC:
    case F_INT8INC_ANY:
      return MakeCounting;
    case F_INT2_SUM:
    case F_INT4_SUM:
      return MakeReducing<IntegerSum, AsBigintSum>;
    case F_INT2_AVG_ACCUM:
    case F_INT4_AVG_ACCUM:
      return MakeReducing<IntegerSum, AsBigintPair>;
    case F_INT8_AVG_ACCUM:
      return MakeReducing<IntegerSum, AsSerializedSum>;
    case F_INT2SMALLER:
    case F_INT4SMALLER:
    case F_INT8SMALLER:
    case F_DATE_SMALLER:
    case F_TIME_SMALLER:
    case F_TIMESTAMP_SMALLER:
    case F_TIMESTAMPTZ_SMALLER:
    case F_BOOLAND_STATEFUNC:
      return MakeReducing<IntegerExtreme<false>, AsInteger<false>>;
    case F_INT2LARGER:
    case F_INT4LARGER:
    case F_INT8LARGER:
    case F_DATE_LARGER:
    case F_TIME_LARGER:
    case F_TIMESTAMP_LARGER:
    case F_TIMESTAMPTZ_LARGER:
    case F_BOOLOR_STATEFUNC:
      return MakeReducing<IntegerExtreme<true>, AsInteger<true>>;
    case F_FLOAT4SMALLER:
      return MakeReducing<FloatExtreme<false>, AsFloat<float, false>>;
    case F_FLOAT8SMALLER:
      return MakeReducing<FloatExtreme<false>, AsFloat<double, false>>;
    case F_FLOAT4LARGER:
      return MakeReducing<FloatExtreme<true>, AsFloat<float, true>>;
    case F_FLOAT8LARGER:
      return MakeReducing<FloatExtreme<true>, AsFloat<double, true>>;
    case F_FLOAT4PL:
      return MakeReducing<FloatSum<float>, AsFloatSum<float>>;
    case F_FLOAT8PL:
      return MakeReducing<FloatSum<double>, AsFloatSum<double>>;
    case F_FLOAT4_ACCUM:
      return NeedsDeviations(aggregate, siblings) ? MakeReducing<FloatMoments, AsMoments>
                                                  : MakeReducing<WidenedSum, AsWidenedMean>;
    case F_FLOAT8_ACCUM:
      return NeedsDeviations(aggregate, siblings) ? MakeReducing<FloatMoments, AsMoments>
                                                  : MakeReducing<FloatMean, AsMean>;
    default:
      return nullptr;
  }
}

}  // namespace

bool HasAggregateKernel(const Aggref* aggregate) { return FactoryFor(aggregate, NIL) != nullptr; }

std::unique_ptr<Accumulator> MakeKernelAccumulator(Compiler& compiler, const Aggref* aggregate,
                                                   List* siblings) {
  const AccumulatorFactory make = pg::Call([&] { return FactoryFor(aggregate, siblings); });
  if (make == nullptr) return nullptr;
  if (aggregate->args == NIL) return make(nullptr);
  return make(compiler.BranchValue(linitial_node(TargetEntry, aggregate->args)->expr));
}

}  // namespace columnar
