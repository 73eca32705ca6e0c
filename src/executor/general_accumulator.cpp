#include <array>
#include <vector>

#include "executor/accumulator.h"
#include "executor/datum_reader.h"
#include "executor/expression_shapes.h"
#include "pg/memory.h"

namespace columnar {
namespace {

class GeneralAccumulator final : public Accumulator {
 public:
  GeneralAccumulator(Compiler& compiler, Aggref* aggregate) : row_context_(compiler.context()) {
    for (int place = 0; place < list_length(aggregate->args); ++place) {
      Expr* argument = list_nth_node(TargetEntry, aggregate->args, place)->expr;
      arguments_.push_back(compiler.BranchValue(argument));
      readers_.emplace_back(ColumnTypeOf(argument));
    }
    const pg::ContextScope scope(compiler.memory());
    pg::Call([&] { LookUp(aggregate); });
  }

  void Grow(uint32_t groups) override {
    const pg::ContextScope scope(state_memory());
    pg::Call([&] {
      while (states_.size() < groups) {
        const Datum value = initial_.isnull ? 0 : Copy(initial_.value);
        states_.push_back({value, initial_.isnull, initial_.isnull});
      }
    });
  }

  void Add(Batch& batch, const GroupedRows& rows) override {
    for (size_t i = 0; i < readers_.size(); ++i) {
      readers_[i].Bind(arguments_[i]->Evaluate(batch, rows.rows));
    }
    const pg::ContextScope scope(row_context_->ecxt_per_tuple_memory);
    pg::Call([&] {
      rows.ForEachRun([&](GroupId group, Rows run) {
        for (const uint16_t row : run) {
          CHECK_FOR_INTERRUPTS();
          Advance(states_[group], row);
          ResetExprContext(row_context_);
        }
      });
    });
  }

  NullableDatum Partial(GroupId group) override {
    const State& state = states_[group];
    const Datum value = MakeExpandedObjectReadOnly(state.value, state.is_null, length_);
    if (serialize_ == nullptr || (state.is_null && serialize_->flinfo->fn_strict)) {
      return {value, state.is_null};
    }
    serialize_->args[0] = {value, state.is_null};
    serialize_->isnull = false;
    const Datum bytes = FunctionCallInvoke(serialize_);
    return {bytes, serialize_->isnull};
  }

  size_t MemoryBytes() const override {
    return states_.size() * sizeof(State) + MemoryContextMemAllocated(state_memory(), true);
  }

  void Clear() override {
    states_.clear();
    pg::Call([&] { ReScanExprContext(caller_->curaggcontext); });
  }

 private:
  struct State {
    Datum value;
    bool is_null;
    bool awaits_first_value;
  };

  MemoryContext state_memory() const { return caller_->curaggcontext->ecxt_per_tuple_memory; }
  Datum Copy(Datum state) const { return datumCopy(state, by_value_, length_); }

  void LookUp(Aggref* aggregate) {
    // Transition functions ask their caller, which must look like an Agg node, for their memory.
    caller_ = makeNode(AggState);
    caller_->curaggcontext = CreateStandaloneExprContext();
    caller_->tmpcontext = row_context_;
    get_typlenbyval(aggregate->aggtranstype, &length_, &by_value_);

    HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
    if (tuple == nullptr) elog(ERROR, "cache lookup failed for aggregate %u", aggregate->aggfnoid);
    const auto* form = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(tuple));
    const Datum literal =
        SysCacheGetAttr(AGGFNOID, tuple, Anum_pg_aggregate_agginitval, &initial_.isnull);
    if (!initial_.isnull) {
      Oid input = InvalidOid;
      Oid parameter = InvalidOid;
      getTypeInputInfo(aggregate->aggtranstype, &input, &parameter);
      initial_.value = OidInputFunctionCall(input, TextDatumGetCString(literal), parameter, -1);
    }
    std::array<Oid, FUNC_MAX_ARGS> types{};
    const int count = get_aggregate_argtypes(aggregate, types.data());
    Expr* call = nullptr;
    build_aggregate_transfn_expr(types.data(), count, 0, aggregate->aggvariadic,
                                 aggregate->aggtranstype, aggregate->inputcollid, form->aggtransfn,
                                 InvalidOid, &call, nullptr);
    transition_ = PrepareCall(form->aggtransfn, call, count + 1, aggregate->inputcollid);
    if (aggregate->aggtranstype == INTERNALOID) {
      build_aggregate_serialfn_expr(form->aggserialfn, &call);
      serialize_ = PrepareCall(form->aggserialfn, call, 1, InvalidOid);
    }
    ReleaseSysCache(tuple);
  }

  FunctionCallInfo PrepareCall(Oid function, Expr* expression, int arguments, Oid collation) {
    auto* info = static_cast<FmgrInfo*>(palloc(sizeof(FmgrInfo)));
    fmgr_info(function, info);
    fmgr_info_set_expr(AsNode(expression), info);
    auto* call = static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(arguments)));
    InitFunctionCallInfoData(*call, info, static_cast<int16>(arguments), collation, AsNode(caller_),
                             nullptr);
    return call;
  }

  // Follows CREATE AGGREGATE's rules for strict functions and states that are passed by reference.
  void Advance(State& state, uint32_t row) {
    NullableDatum* arguments = transition_->args;
    bool has_null = false;
    for (size_t i = 0; i < readers_.size(); ++i) {
      arguments[i + 1].value = readers_[i].Read(row, &arguments[i + 1].isnull);
      has_null |= arguments[i + 1].isnull;
    }
    if (transition_->flinfo->fn_strict) {
      if (has_null) return;
      if (state.awaits_first_value) return Replace(state, arguments[1].value, false);
      if (state.is_null) return;
    }
    arguments[0] = {state.value, state.is_null};
    transition_->isnull = false;
    const Datum next = FunctionCallInvoke(transition_);
    Replace(state, next, transition_->isnull);
  }

  void Replace(State& state, Datum next, bool is_null) {
    if (is_null) next = 0;
    if (!by_value_ && next != state.value) {
      MemoryContext outer = MemoryContextSwitchTo(state_memory());
      if (!is_null) next = Copy(next);
      MemoryContextSwitchTo(outer);
      if (!state.is_null) pfree(DatumGetPointer(state.value));
    }
    state = {next, is_null, false};
  }

  ExprContext* row_context_;
  std::vector<ExpressionPtr> arguments_;
  std::vector<DatumReader> readers_;
  AggState* caller_ = nullptr;
  FunctionCallInfo transition_ = nullptr;
  FunctionCallInfo serialize_ = nullptr;
  NullableDatum initial_{};
  int16 length_ = 0;
  bool by_value_ = false;
  Buffer<State> states_;
};

}  // namespace

std::unique_ptr<Accumulator> MakeGeneralAccumulator(Compiler& compiler, Aggref* aggregate) {
  return std::make_unique<GeneralAccumulator>(compiler, aggregate);
}

}  // namespace columnar
