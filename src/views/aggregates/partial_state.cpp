// Runs any aggregate that has a combine function in three steps, with a value that can be stored
// between them: partial_state, merge_states and finish_state. NULL is the state of no rows.

#include "views/aggregates/partial_state.h"

#include "pg/compat_views.h"
#include "pg/guard.h"
#include "pg/nodes.h"

namespace columnar::views {
namespace {

// The support functions of one aggregate, for one list of argument types.
struct AggregateSteps {
  Oid aggregate;
  int argument_count;
  Oid collation;
  Oid state_type;
  Oid result_type;
  int16 state_length;
  bool state_by_value;
  NullableDatum initial;
  FmgrInfo transition;
  FmgrInfo combine;
  FmgrInfo serialize;
  FmgrInfo deserialize;
  FmgrInfo finish;
  int finish_argument_count;
  // For finish_state, which has no aggregate node around it to lend the functions their memory.
  AggState* lender;

  bool IsInternal() const { return state_type == INTERNALOID; }
};

struct RunningState {
  AggregateSteps* steps;
  NullableDatum value;
  bool has_input;
};

[[noreturn]] void RefuseAggregateCall(Oid aggregate) {
  ereport(
      ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
      errmsg("%s cannot be computed in parts with these arguments", format_procedure(aggregate)));
}

void PrepareStep(FmgrInfo* step, Oid function, Expr* call) {
  fmgr_info(function, step);
  fmgr_info_set_expr(AsNode(call), step);
}

// Anybody can call these functions, so nothing about their arguments is taken on trust.
Oid CheckArgumentTypes(Oid aggregate, Oid* types, int count) {
  Oid* declared = nullptr;
  int declared_count = 0;
  const Oid result = get_func_signature(aggregate, &declared, &declared_count);
  if (count != declared_count) RefuseAggregateCall(aggregate);
  const Oid resolved = enforce_generic_type_consistency(types, declared, count, result, false);
  for (int i = 0; i < count; ++i) {
    if (!IsBinaryCoercible(types[i], declared[i])) RefuseAggregateCall(aggregate);
  }
  return resolved;
}

void PrepareSteps(AggregateSteps* steps, HeapTuple row, Oid* types) {
  const auto* form = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(row));
  const int count = steps->argument_count;
  steps->state_type =
      resolve_aggregate_transtype(steps->aggregate, form->aggtranstype, types, count);
  get_typlenbyval(steps->state_type, &steps->state_length, &steps->state_by_value);
  // PostgreSQL's own deserialisers trust their input.
  if (form->aggkind != AGGKIND_NORMAL || !OidIsValid(form->aggcombinefn) ||
      (steps->IsInternal() && form->aggdeserialfn < FirstGenbkiObjectId)) {
    RefuseAggregateCall(steps->aggregate);
  }

  Expr* call = nullptr;
  build_aggregate_transfn_expr(types, count, 0, false, steps->state_type, steps->collation,
                               form->aggtransfn, InvalidOid, &call, nullptr);
  PrepareStep(&steps->transition, form->aggtransfn, call);
  build_aggregate_transfn_expr(&steps->state_type, 1, 0, false, steps->state_type, steps->collation,
                               form->aggcombinefn, InvalidOid, &call, nullptr);
  PrepareStep(&steps->combine, form->aggcombinefn, call);
  if (steps->IsInternal()) {
    build_aggregate_serialfn_expr(form->aggserialfn, &call);
    PrepareStep(&steps->serialize, form->aggserialfn, call);
    build_aggregate_deserialfn_expr(form->aggdeserialfn, &call);
    PrepareStep(&steps->deserialize, form->aggdeserialfn, call);
  }
  if (OidIsValid(form->aggfinalfn)) {
    steps->finish_argument_count = form->aggfinalextra ? count + 1 : 1;
    build_aggregate_finalfn_expr(types, steps->finish_argument_count, steps->state_type,
                                 steps->result_type, steps->collation, form->aggfinalfn, &call);
    PrepareStep(&steps->finish, form->aggfinalfn, call);
  }

  const Datum initial =
      SysCacheGetAttr(AGGFNOID, row, Anum_pg_aggregate_agginitval, &steps->initial.isnull);
  if (!steps->initial.isnull) {
    Oid input = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(steps->state_type, &input, &parameter);
    steps->initial.value = OidInputFunctionCall(input, TextDatumGetCString(initial), parameter, -1);
  }
}

AggState* MakeLender(MemoryContext memory) {
  AggState* lender = makeNode(AggState);
  lender->curaggcontext = makeNode(ExprContext);
  lender->curaggcontext->ecxt_per_query_memory = memory;
  lender->tmpcontext = lender->curaggcontext;
  return lender;
}

// The aggregate is argument `name_at` of the call, the state is `state_at`, and the aggregate's own
// arguments follow that.
AggregateSteps* StepsOf(FunctionCallInfo fcinfo, int name_at, int state_at) {
  const Oid aggregate = PG_ARGISNULL(name_at) ? InvalidOid : PG_GETARG_OID(name_at);
  auto* steps = static_cast<AggregateSteps*>(fcinfo->flinfo->fn_extra);
  if (steps != nullptr) {
    if (steps->aggregate != aggregate) RefuseAggregateCall(aggregate);
    return steps;
  }
  MemoryContext outer = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
  HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
  if (row == nullptr) RefuseAggregateCall(aggregate);
  aclcheck_error(pg::CheckExecutePrivilege(aggregate), OBJECT_AGGREGATE, get_func_name(aggregate));

  steps = Allocate<AggregateSteps>();
  steps->aggregate = aggregate;
  steps->collation = PG_GET_COLLATION();
  steps->argument_count = PG_NARGS() - state_at - 1;
  Oid types[FUNC_MAX_ARGS];
  for (int i = 0; i < steps->argument_count; ++i) {
    types[i] = get_fn_expr_argtype(fcinfo->flinfo, state_at + 1 + i);
  }
  steps->result_type = CheckArgumentTypes(aggregate, types, steps->argument_count);
  PrepareSteps(steps, row, types);
  ReleaseSysCache(row);
  if (get_fn_expr_argtype(fcinfo->flinfo, state_at) !=
          (steps->IsInternal() ? BYTEAOID : steps->state_type) ||
      steps->state_type == RECORDOID) {
    RefuseAggregateCall(aggregate);
  }
  steps->lender = MakeLender(fcinfo->flinfo->fn_mcxt);
  MemoryContextSwitchTo(outer);
  fcinfo->flinfo->fn_extra = steps;
  return steps;
}

bool HasNull(const NullableDatum* values, int count) {
  for (int i = 0; i < count; ++i) {
    if (values[i].isnull) return true;
  }
  return false;
}

NullableDatum CallStep(const AggregateSteps& steps, FmgrInfo* step, Node* context,
                       NullableDatum first, const NullableDatum* rest, int rest_count) {
  if (step->fn_strict && (first.isnull || HasNull(rest, rest_count))) return {0, true};
  LOCAL_FCINFO(call, FUNC_MAX_ARGS);
  InitFunctionCallInfoData(*call, step, 1 + rest_count, steps.collation, context, nullptr);
  call->args[0] = first;
  for (int i = 0; i < rest_count; ++i) call->args[1 + i] = rest[i];
  const Datum result = FunctionCallInvoke(call);
  return {result, call->isnull};
}

NullableDatum ImportState(AggregateSteps* steps, Node* context, NullableDatum stored) {
  if (!steps->IsInternal()) return stored;
  const NullableDatum unused = {0, false};
  return CallStep(*steps, &steps->deserialize, context, stored, &unused, 1);
}

// Makes `value` the state, moving it into the aggregate's memory.
void KeepState(RunningState* state, NullableDatum value, MemoryContext memory) {
  const AggregateSteps& steps = *state->steps;
  const NullableDatum old = state->value;
  if (!steps.state_by_value && (value.isnull || old.isnull || value.value != old.value)) {
    if (!value.isnull) {
      MemoryContext outer = MemoryContextSwitchTo(memory);
      value.value = datumTransfer(value.value, false, steps.state_length);
      MemoryContextSwitchTo(outer);
    }
    if (DatumIsReadWriteExpandedObject(old.value, old.isnull, steps.state_length)) {
      DeleteExpandedObject(old.value);
    } else if (!old.isnull) {
      pfree(DatumGetPointer(old.value));
    }
  }
  state->value = value;
}

// Somebody else's value, which must not be taken over.
NullableDatum Borrow(NullableDatum value, const AggregateSteps& steps) {
  return {MakeExpandedObjectReadOnly(value.value, value.isnull, steps.state_length), value.isnull};
}

RunningState* RunningStateOf(FunctionCallInfo fcinfo, MemoryContext* memory) {
  if (AggCheckCallContext(fcinfo, memory) == 0) elog(ERROR, "not called as an aggregate");
  AggregateSteps* steps = StepsOf(fcinfo, 1, 2);
  if (!PG_ARGISNULL(0)) return reinterpret_cast<RunningState*>(PG_GETARG_POINTER(0));
  auto* state = static_cast<RunningState*>(MemoryContextAlloc(*memory, sizeof(RunningState)));
  *state = {steps, {0, true}, false};
  return state;
}

}  // namespace

bool HasNeutralStart(const Aggref* part) {
  Oid types[FUNC_MAX_ARGS];
  const int count = get_aggregate_argtypes(const_cast<Aggref*>(part), types);
  AggregateSteps steps{};
  steps.aggregate =
      DatumGetObjectId(castNode(Const, linitial_node(TargetEntry, part->args)->expr)->constvalue);
  steps.collation = part->inputcollid;
  steps.argument_count = count - 2;
  steps.result_type = CheckArgumentTypes(steps.aggregate, types + 2, steps.argument_count);
  HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(steps.aggregate));
  PrepareSteps(&steps, row, types + 2);
  ReleaseSysCache(row);
  if (steps.initial.isnull || steps.IsInternal()) return true;
  AggState* lender = MakeLender(CurrentMemoryContext);
  lender->curaggcontext->ecxt_per_tuple_memory = CurrentMemoryContext;
  const NullableDatum copy = {
      datumCopy(steps.initial.value, steps.state_by_value, steps.state_length), false};
  const NullableDatum twice =
      CallStep(steps, &steps.combine, AsNode(lender), copy, &steps.initial, 1);
  return !twice.isnull &&
         datum_image_eq(twice.value, steps.initial.value, steps.state_by_value, steps.state_length);
}

COLUMNAR_SQL_FUNCTION(columnar_state_add) {
  MemoryContext memory = nullptr;
  RunningState* state = RunningStateOf(fcinfo, &memory);
  AggregateSteps& steps = *state->steps;
  const NullableDatum* arguments = &fcinfo->args[3];
  const bool is_strict = steps.transition.fn_strict;
  if (is_strict && HasNull(arguments, steps.argument_count)) PG_RETURN_POINTER(state);
  if (!state->has_input) {
    state->has_input = true;
    if (is_strict && steps.initial.isnull) {
      KeepState(state, Borrow(arguments[0], steps), memory);
      PG_RETURN_POINTER(state);
    }
    KeepState(state, Borrow(steps.initial, steps), memory);
  }
  KeepState(state,
            CallStep(steps, &steps.transition, fcinfo->context, state->value, arguments,
                     steps.argument_count),
            memory);
  PG_RETURN_POINTER(state);
}

COLUMNAR_SQL_FUNCTION(columnar_state_merge) {
  MemoryContext memory = nullptr;
  RunningState* state = RunningStateOf(fcinfo, &memory);
  AggregateSteps& steps = *state->steps;
  if (PG_ARGISNULL(2)) PG_RETURN_POINTER(state);
  const NullableDatum other = Borrow(ImportState(&steps, fcinfo->context, fcinfo->args[2]), steps);
  KeepState(state,
            state->has_input || steps.IsInternal()
                ? CallStep(steps, &steps.combine, fcinfo->context, state->value, &other, 1)
                : other,
            memory);
  state->has_input = true;
  PG_RETURN_POINTER(state);
}

COLUMNAR_SQL_FUNCTION(columnar_state_export) {
  if (PG_ARGISNULL(0)) PG_RETURN_NULL();
  auto* state = reinterpret_cast<RunningState*>(PG_GETARG_POINTER(0));
  AggregateSteps& steps = *state->steps;
  const NullableDatum stored =
      steps.IsInternal()
          ? CallStep(steps, &steps.serialize, fcinfo->context, state->value, nullptr, 0)
          : Borrow(state->value, steps);
  fcinfo->isnull = stored.isnull;
  return stored.value;
}

COLUMNAR_SQL_FUNCTION(columnar_finish_state) {
  AggregateSteps* steps = StepsOf(fcinfo, 0, 2);
  if (get_fn_expr_argtype(fcinfo->flinfo, 1) != steps->result_type) {
    RefuseAggregateCall(steps->aggregate);
  }
  steps->lender->curaggcontext->ecxt_per_tuple_memory = CurrentMemoryContext;
  Node* context = AsNode(steps->lender);
  NullableDatum value =
      PG_ARGISNULL(2) ? steps->initial : ImportState(steps, context, fcinfo->args[2]);
  if (OidIsValid(steps->finish.fn_oid)) {
    // A final function may write to its state.
    if (!value.isnull) {
      value.value = datumCopy(value.value, steps->state_by_value, steps->state_length);
    }
    NullableDatum extra[FUNC_MAX_ARGS];
    for (int i = 0; i < steps->argument_count; ++i) extra[i] = {0, true};
    value =
        CallStep(*steps, &steps->finish, context, value, extra, steps->finish_argument_count - 1);
  }
  fcinfo->isnull = value.isnull;
  return value.value;
}

}  // namespace columnar::views
