#include "views/aggregates/sketch_states.h"

#include "functions/aggregate_state.h"
#include "pg/function_catalog.h"
#include "pg/nodes.h"
#include "summary/percentile_sketch.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/catalog/own_functions.h"

namespace columnar {
namespace {

enum class SketchKind : uint8_t { kNone, kDistinct, kPercentiles, kOnePercentile };

// The arguments of a partial state are the aggregate, a stand-in for the state, and then its own.
Expr* OwnArgument(const Aggref* part, int index) {
  return list_nth_node(TargetEntry, part->args, 2 + index)->expr;
}

SketchKind SketchKindOf(const Aggref* part) {
  if (!IsPartialState(part)) return SketchKind::kNone;
  const Datum aggregate = castNode(Const, linitial_node(TargetEntry, part->args)->expr)->constvalue;
  const Oid transition = GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtransfn, aggregate);
  const auto symbol = pg::CSymbolOf(transition);
  if (symbol == "columnar_distinct_add") return SketchKind::kDistinct;
  if (symbol == "columnar_percentile_sketch_add") return SketchKind::kPercentiles;
  return symbol == "columnar_percentile_add" ? SketchKind::kOnePercentile : SketchKind::kNone;
}

}  // namespace

Expr* ConvertSketch(const Aggref* wanted, const Aggref* stored) {
  const SketchKind kind = SketchKindOf(wanted);
  const SketchKind stored_kind = kind == SketchKind::kNone ? kind : SketchKindOf(stored);
  if (stored_kind == SketchKind::kNone || !equal(OwnArgument(wanted, 0), OwnArgument(stored, 0)) ||
      wanted->inputcollid != stored->inputcollid) {
    return nullptr;
  }
  if (kind == SketchKind::kDistinct) return stored_kind == kind ? AsExpr(stored) : nullptr;
  const Oid function = views::OidOf(views::OwnFunction::kPercentileState);
  if (kind != SketchKind::kOnePercentile || stored_kind == SketchKind::kDistinct ||
      !OidIsValid(function) || contain_var_clause(AsNode(OwnArgument(wanted, 1)))) {
    return nullptr;
  }
  // A row whose fraction is NULL is left out.
  const bool has_fraction = stored_kind == SketchKind::kOnePercentile;
  Node* fraction =
      has_fraction ? eval_const_expressions(nullptr, AsNode(OwnArgument(stored, 1))) : nullptr;
  if (has_fraction && (!IsA(fraction, Const) || castNode(Const, fraction)->constisnull))
    return nullptr;
  return MakeCall(function, {stored, makeBoolConst(has_fraction, false), OwnArgument(wanted, 1)});
}

Oid TypeInDistinctSketch(const Aggref* part) {
  return SketchKindOf(part) == SketchKind::kDistinct ? TypeOf(OwnArgument(part, 0)) : InvalidOid;
}

COLUMNAR_SQL_FUNCTION(columnar_percentile_state) {
  const PercentileSketch& sketch = PG_GETARG_BOOL(1)
                                       ? UnpackArgument<PercentileAtFraction>(fcinfo, 0)->sketch()
                                       : *UnpackArgument<PercentileSketch>(fcinfo, 0);
  ContextMemory memory(CurrentMemoryContext);
  PercentileAtFraction state;
  state.SketchFor(PG_GETARG_FLOAT8(2)).Merge(sketch, memory);
  Buffer<char> bytes;
  PackState(state, bytes);
  return VarlenaResult(bytes);
}

}  // namespace columnar
