#include "views/aggregates/aggregate_parts.h"

#include "pg/nodes.h"
#include "views/catalog/own_functions.h"

namespace columnar {

using namespace views;

namespace {

enum class AggregateFamily : uint8_t {
  kUnsupported,
  kCount,
  kSum,
  kAverage,
  kSpread,      // variance or standard deviation of integers or numerics
  kIdempotent,  // merges its own results, as min does
  kStringAgg,
  kArrayAgg,
  kOpaque,  // only its transition state can be merged
};

struct SpreadForm {
  bool of_sample;
  bool root;
};

struct AggregateFacts {
  AggregateFamily family;
  SpreadForm spread;
  Oid state_type;  // as declared
};

Expr* ArgumentOf(const Aggref* aggregate, int index = 0) {
  return list_nth_node(TargetEntry, aggregate->args, index)->expr;
}

List* ArgumentsOf(const Aggref* aggregate) { return get_tlist_exprs(aggregate->args, true); }

bool RecognizeSpread(Oid final_function, SpreadForm* form) {
  switch (final_function) {
    case F_NUMERIC_VAR_POP:
    case F_NUMERIC_POLY_VAR_POP:
      *form = {false, false};
      return true;
    case F_NUMERIC_VAR_SAMP:
    case F_NUMERIC_POLY_VAR_SAMP:
      *form = {true, false};
      return true;
    case F_NUMERIC_STDDEV_POP:
    case F_NUMERIC_POLY_STDDEV_POP:
      *form = {false, true};
      return true;
    case F_NUMERIC_STDDEV_SAMP:
    case F_NUMERIC_POLY_STDDEV_SAMP:
      *form = {true, true};
      return true;
    default:
      return false;
  }
}

AggregateFamily FamilyOf(const Aggref* aggregate, HeapTuple row, SpreadForm* spread) {
  const auto* form = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(row));
  if (!OidIsValid(form->aggcombinefn) || aggregate->aggkind != AGGKIND_NORMAL ||
      aggregate->aggdistinct != NIL || aggregate->aggorder != NIL) {
    return AggregateFamily::kUnsupported;
  }
  switch (aggregate->aggfnoid) {
    case F_COUNT_:
    case F_COUNT_ANY:
      return AggregateFamily::kCount;
    case F_SUM_INT2:
    case F_SUM_INT4:
    case F_SUM_INT8:
    case F_SUM_NUMERIC:
    case F_SUM_FLOAT4:
    case F_SUM_FLOAT8:
    case F_SUM_INTERVAL:
      return AggregateFamily::kSum;
    case F_AVG_INT2:
    case F_AVG_INT4:
    case F_AVG_INT8:
    case F_AVG_NUMERIC:
    case F_AVG_FLOAT4:
    case F_AVG_FLOAT8:
    case F_AVG_INTERVAL:
      return AggregateFamily::kAverage;
    case F_STRING_AGG_TEXT_TEXT:
    case F_STRING_AGG_BYTEA_BYTEA:
      return IsA(ArgumentOf(aggregate, 1), Const) ? AggregateFamily::kStringAgg
                                                  : AggregateFamily::kUnsupported;
    case F_ARRAY_AGG_ANYNONARRAY:
    case F_ARRAY_AGG_ANYARRAY:
      return AggregateFamily::kArrayAgg;
    default:
      break;
  }
  const bool is_built_in = aggregate->aggfnoid < FirstGenbkiObjectId;
  if (is_built_in && RecognizeSpread(form->aggfinalfn, spread)) return AggregateFamily::kSpread;
  if (aggregate->args == NIL) return AggregateFamily::kUnsupported;
  if (form->aggtranstype == INTERNALOID) {
    // PostgreSQL's own serialised states are no disk format.
    return !is_built_in && OidIsValid(form->aggserialfn) ? AggregateFamily::kOpaque
                                                         : AggregateFamily::kUnsupported;
  }
  const bool merges_itself = is_built_in && form->aggtransfn == form->aggcombinefn &&
                             !OidIsValid(form->aggfinalfn) && list_length(aggregate->args) == 1;
  return merges_itself ? AggregateFamily::kIdempotent : AggregateFamily::kOpaque;
}

AggregateFacts FactsOf(const Aggref* aggregate) {
  HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
  if (row == nullptr) elog(ERROR, "cache lookup failed for aggregate %u", aggregate->aggfnoid);
  AggregateFacts facts{};
  facts.family = FamilyOf(aggregate, row, &facts.spread);
  facts.state_type = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(row))->aggtranstype;
  ReleaseSysCache(row);
  return facts;
}

Expr* CastBy(Oid function, const Expr* value) {
  Expr* call = MakeCall(function, {Copy(value)});
  castNode(FuncExpr, call)->funcformat = COERCE_EXPLICIT_CAST;
  return call;
}

Expr* AsNumeric(const Expr* value) {
  switch (getBaseType(TypeOf(value))) {
    case INT2OID:
      return CastBy(F_NUMERIC_INT2, value);
    case INT4OID:
      return CastBy(F_NUMERIC_INT4, value);
    case INT8OID:
      return CastBy(F_NUMERIC_INT8, value);
    default:
      return Copy(value);
  }
}

bool IsWholeNumeric(const Expr* value) {
  if (!IsA(value, FuncExpr)) return false;
  const auto* call = reinterpret_cast<const FuncExpr*>(value);
  if (call->funcid == F_NUMERIC_MUL) {
    return IsWholeNumeric(AsExpr(linitial(call->args))) &&
           IsWholeNumeric(AsExpr(lsecond(call->args)));
  }
  return call->funcid == F_NUMERIC_INT2 || call->funcid == F_NUMERIC_INT4 ||
         call->funcid == F_NUMERIC_INT8;
}

Oid SumFunctionFor(Oid type) {
  switch (getBaseType(type)) {
    case INT2OID:
      return F_SUM_INT2;
    case INT4OID:
      return F_SUM_INT4;
    case INT8OID:
      return F_SUM_INT8;
    case FLOAT4OID:
      return F_SUM_FLOAT4;
    case FLOAT8OID:
      return F_SUM_FLOAT8;
    case INTERVALOID:
      return F_SUM_INTERVAL;
    default:
      return F_SUM_NUMERIC;
  }
}

Aggref* MakeSum(const Expr* value) {
  const Oid function = SumFunctionFor(TypeOf(value));
  return MakeAggregate(function, get_func_rettype(function), ListOf({value}));
}

Aggref* MakeCount(const Expr* value) {
  return MakeAggregate(F_COUNT_ANY, INT8OID, ListOf({value}));
}

// `function` over `arguments`, with the type and collations of `model`.
Aggref* MakeAggregateLike(const Aggref* model, Oid function, const List* arguments) {
  Aggref* aggregate = MakeAggregate(function, model->aggtype, arguments);
  aggregate->aggcollid = model->aggcollid;
  aggregate->inputcollid = model->inputcollid;
  return aggregate;
}

Expr* MakeTypedNull(Oid type, Oid collation) {
  if (!type_is_collatable(type)) return AsExpr(makeNullConst(type, -1, InvalidOid));
  return AsExpr(
      makeNullConst(type, -1, OidIsValid(collation) ? collation : get_typcollation(type)));
}

// Stand-ins that tell the types of an aggregate's arguments, from `first` on.
List* TypedNullsFor(const Aggref* aggregate, int first) {
  List* nulls = NIL;
  for (int i = first; i < list_length(aggregate->args); ++i) {
    nulls = lappend(nulls, MakeTypedNull(TypeOf(ArgumentOf(aggregate, i)), aggregate->inputcollid));
  }
  return nulls;
}

Expr* NameAggregate(const Aggref* aggregate) {
  return MakeValue(REGPROCEDUREOID, ObjectIdGetDatum(aggregate->aggfnoid));
}

Aggref* MakePartialState(const Aggref* aggregate, Oid declared_type) {
  Oid types[FUNC_MAX_ARGS];
  const int count = get_aggregate_argtypes(const_cast<Aggref*>(aggregate), types);
  const Oid type =
      declared_type == INTERNALOID
          ? BYTEAOID
          : resolve_aggregate_transtype(aggregate->aggfnoid, declared_type, types, count);
  Expr* state = MakeTypedNull(type, aggregate->inputcollid);
  Aggref* part =
      MakeAggregate(OidOf(OwnFunction::kPartialState), type,
                    list_concat(ListOf({NameAggregate(aggregate), state}), ArgumentsOf(aggregate)));
  part->aggcollid = exprCollation(AsNode(state));
  part->inputcollid = aggregate->inputcollid;
  return part;
}

// Subtraction leaves a sum of 0 where the sum of no values is NULL.
Expr* IfAnyCounted(const Expr* count, Expr* result) {
  return MakeChoice(MakeCall(F_INT8GT, {count, MakeValue(INT8OID, Int64GetDatum(0))}), result);
}

Expr* DivideByCount(const Expr* sum, const Expr* count) {
  switch (TypeOf(sum)) {
    case FLOAT8OID:
      // avg starts from 0, and so never has the -0 that sum can have.
      return MakeCall(F_FLOAT8DIV,
                      {MakeCall(F_FLOAT8PL, {Copy(sum), MakeValue(FLOAT8OID, Float8GetDatum(0))}),
                       CastBy(F_FLOAT8_INT8, count)});
    case INTERVALOID:
      return MakeCall(F_INTERVAL_DIV, {Copy(sum), CastBy(F_FLOAT8_INT8, count)});
    default:
      return MakeCall(F_NUMERIC_DIV, {AsNumeric(sum), AsNumeric(count)});
  }
}

}  // namespace

List* SplitAggregate(const Aggref* aggregate) {
  if (IsPartialState(aggregate)) return ListOf({Copy(aggregate)});
  const AggregateFacts facts = FactsOf(aggregate);
  const Expr* value = aggregate->args == NIL ? nullptr : ArgumentOf(aggregate);
  List* parts = NIL;
  switch (facts.family) {
    case AggregateFamily::kUnsupported:
      break;
    case AggregateFamily::kCount:
      parts = ListOf({value == nullptr ? MakeRowCount() : MakeCount(value)});
      break;
    case AggregateFamily::kSum:
    case AggregateFamily::kAverage: {
      const bool widens = aggregate->aggfnoid == F_AVG_FLOAT4;
      parts = ListOf({MakeCount(value), MakeSum(widens ? CastBy(F_FLOAT8_FLOAT4, value) : value)});
      break;
    }
    case AggregateFamily::kSpread:
      parts = ListOf({MakeCount(value), MakeSum(value),
                      MakeSum(MakeCall(F_NUMERIC_MUL, {AsNumeric(value), AsNumeric(value)}))});
      break;
    case AggregateFamily::kIdempotent:
    case AggregateFamily::kStringAgg:
    case AggregateFamily::kArrayAgg:
      parts = ListOf({MakeAggregateLike(aggregate, aggregate->aggfnoid, ArgumentsOf(aggregate))});
      break;
    case AggregateFamily::kOpaque:
      parts = ListOf({MakePartialState(aggregate, facts.state_type)});
      break;
  }
  for (auto* part : Each<Aggref*>(parts)) part->aggfilter = Copy(aggregate->aggfilter);
  return parts;
}

Aggref* MergePart(const Aggref* part, Expr* values) {
  if (IsPartialState(part)) {
    return MakeAggregateLike(
        part, OidOf(OwnFunction::kMergeStates),
        list_concat(ListOf({ArgumentOf(part), values}), TypedNullsFor(part, 2)));
  }
  switch (FactsOf(part).family) {
    case AggregateFamily::kCount:
    case AggregateFamily::kSum:
      if (part->aggtype != INT8OID) return MakeSum(values);
      return MakeAggregate(OidOf(OwnFunction::kTotal), INT8OID, ListOf({values}));
    case AggregateFamily::kStringAgg:
      return MakeAggregateLike(part, part->aggfnoid, ListOf({values, ArgumentOf(part, 1)}));
    case AggregateFamily::kArrayAgg:
      return MakeAggregateLike(part, OidOf(OwnFunction::kConcatenate), ListOf({values}));
    default:
      return MakeAggregateLike(part, part->aggfnoid, ListOf({values}));
  }
}

Expr* FinishAggregate(const Aggref* aggregate, const List* merged_parts) {
  const AggregateFacts facts = FactsOf(aggregate);
  const auto part = [&](int index) { return AsExpr(list_nth(merged_parts, index)); };
  switch (facts.family) {
    case AggregateFamily::kCount: {
      CoalesceExpr* count = makeNode(CoalesceExpr);
      count->coalescetype = INT8OID;
      count->args = ListOf({part(0), MakeValue(INT8OID, Int64GetDatum(0))});
      count->location = -1;
      return AsExpr(count);
    }
    case AggregateFamily::kSum:
      return IfAnyCounted(part(0), part(1));
    case AggregateFamily::kAverage:
      return IfAnyCounted(part(0), DivideByCount(part(1), part(0)));
    case AggregateFamily::kSpread:
      return MakeCall(OidOf(OwnFunction::kSpread), {part(0), AsNumeric(part(1)), part(2),
                                                    makeBoolConst(facts.spread.of_sample, false),
                                                    makeBoolConst(facts.spread.root, false)});
    case AggregateFamily::kOpaque: {
      List* arguments = ListOf({NameAggregate(aggregate),
                                MakeTypedNull(aggregate->aggtype, aggregate->aggcollid), part(0)});
      return AsExpr(makeFuncExpr(OidOf(OwnFunction::kFinishState), aggregate->aggtype,
                                 list_concat(arguments, TypedNullsFor(aggregate, 0)),
                                 aggregate->aggcollid, aggregate->inputcollid,
                                 COERCE_EXPLICIT_CALL));
    }
    default:
      return part(0);
  }
}

Aggref* MakeRowCount() { return MakeAggregate(F_COUNT_, INT8OID, NIL); }

bool IsPartialState(const Aggref* part) {
  return part->aggfnoid == OidOf(OwnFunction::kPartialState) && IsA(ArgumentOf(part), Const);
}

Expr* PartOfOneRow(const Aggref* part) {
  const AggregateFamily family =
      IsPartialState(part) ? AggregateFamily::kOpaque : FactsOf(part).family;
  Expr* value = part->args == NIL ? nullptr : ArgumentOf(part);
  if (family == AggregateFamily::kCount) {
    Expr* const zero = MakeValue(INT8OID, Int64GetDatum(0));
    Expr* count = MakeValue(INT8OID, Int64GetDatum(1));
    if (value != nullptr) count = MakeChoice(MakeNullTest(value, IS_NOT_NULL), count, zero);
    return part->aggfilter == nullptr ? count : MakeChoice(part->aggfilter, count, zero);
  }
  if (family != AggregateFamily::kSum && family != AggregateFamily::kIdempotent) return nullptr;
  if (part->aggfnoid == F_SUM_INT2) value = CastBy(F_INT8_INT2, value);
  if (part->aggfnoid == F_SUM_INT4) value = CastBy(F_INT8_INT4, value);
  if (part->aggfnoid == F_SUM_INT8) value = AsNumeric(value);
  return part->aggfilter == nullptr ? value : MakeChoice(part->aggfilter, value);
}

bool IsSubtractable(const Aggref* part) {
  switch (part->aggfnoid) {
    case F_COUNT_:
    case F_COUNT_ANY:
    case F_SUM_INT2:
    case F_SUM_INT4:
    case F_SUM_INT8:
      return true;
    case F_SUM_NUMERIC:
      // Other numerics would leave their scale behind, or a NaN.
      return IsWholeNumeric(ArgumentOf(part));
    default:
      return false;
  }
}

}  // namespace columnar
