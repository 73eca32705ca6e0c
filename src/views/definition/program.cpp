#include "views/definition/program.h"

#include "pg/nodes.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/definition/definition.h"
#include "views/definition/layout.h"

namespace columnar::views {
namespace {

TupleDesc DescribeDriverRows(const ViewSources& sources) {
  const int width = sources.driver_columns == NIL ? 1 : llast_int(sources.driver_columns);
  TupleDesc type = CreateTemplateTupleDesc(width);
  for (int column = 1; column <= width; ++column) {
    Oid column_type = BOOLOID;
    int32 modifier = -1;
    Oid collation = InvalidOid;
    if (list_member_int(sources.driver_columns, column)) {
      get_atttypetypmodcoll(sources.driver, column, &column_type, &modifier, &collation);
    }
    TupleDescInitEntry(type, column, "captured", column_type, modifier, 0);
    TupleDescInitEntryCollation(type, column, collation);
  }
  return type;
}

TupleDesc DescribeResults(const StateLayout& layout) {
  List* names = NIL;
  List* expressions = StateExpressions(layout);
  for (int i = 0; i < list_length(expressions); ++i) {
    names = lappend(names, makeString(StateColumnName(layout, i)));
  }
  TupleDesc type = ExecTypeFromExprList(expressions);
  ExecTypeSetColNames(type, names);
  return type;
}

// Only a bare column narrows the scan that recomputes a group, and a few are enough.
List* ChooseMarkKeys(const ContinuousView& view) {
  constexpr int kMostMarkKeys = 4;
  List* chosen = NIL;
  if (view.inserts_only || view.sources.driver_is_view) return chosen;
  for (int i = 0; i < list_length(view.layout.keys) && list_length(chosen) < kMostMarkKeys; ++i) {
    const void* key = list_nth(view.layout.keys, i);
    const Oid type = getBaseType(TypeOf(key));
    if (i != view.layout.time_key && IsA(key, Var) && OidIsValid(get_array_type(type)) &&
        !type_is_rowtype(type) && OidIsValid(lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr)) {
      chosen = lappend_int(chosen, i);
    }
  }
  return chosen;
}

bool CanSubtract(const ContinuousView& view) {
  if (!view.layout.groups || view.sources.joined != NIL || !HasExactGroups(view.query))
    return false;
  for (auto* part : Each<Aggref*>(view.layout.parts)) {
    if (!IsSubtractable(part)) return false;
  }
  // A group could outlive the row that it took its spelling from.
  for (int i = 0; i < list_length(view.layout.keys); ++i) {
    if (i != view.layout.time_key && !EqualMeansIdentical(AsExpr(list_nth(view.layout.keys, i)))) {
      return false;
    }
  }
  return true;
}

void DescribeTime(const ContinuousView& view, ViewProgram* program) {
  if (view.layout.time_key < 0) return;
  Expr* key = AsExpr(list_nth(view.layout.keys, view.layout.time_key));
  program->axis = AxisOf(key, view.time_zone);
  const TargetEntry* output = tlist_member(key, view.query->targetList);
  if (output != nullptr && !output->resjunk && view.query->groupingSets == NIL) {
    program->time_output = output->resno;
  }
}

}  // namespace

void AnalyzeView(ContinuousView* view, Query* definition, bool has_target) {
  if (definition->distinctClause != NIL && !definition->hasDistinctOn && !definition->hasAggs &&
      definition->groupClause == NIL && definition->groupingSets == NIL &&
      definition->havingQual == nullptr) {
    definition->groupClause = definition->distinctClause;
    definition->distinctClause = NIL;
  }
  view->query = definition;
  view->time_zone = pg_tzset(view->options.time_zone);
  view->sources = FindSources(definition);
  view->layout = BuildLayout(definition, has_target, view->options.time_key);
  view->inserts_only = has_target || view->options.populate == ViewOptions::Populate::kNever ||
                       (view->sources.joined != NIL && !view->options.follow_joins);

  auto* program = Allocate<ViewProgram>();
  view->program = program;
  program->row_type = DescribeDriverRows(view->sources);
  program->result_type = DescribeResults(view->layout);
  DescribeTime(*view, program);
  program->mark_keys = ChooseMarkKeys(*view);
  program->subtracts = CanSubtract(*view);

  const Dependence dependence = DependenceOf(StatesQuery(*view));
  view->settings = dependence.obstacle != nullptr ? SettingUse::kFormats : dependence.settings;
  program->runs_user_code = has_target || !view->sources.is_plain || view->sources.driver_is_view ||
                            DependenceOf(definition).runs_user_code;
}

bool FollowsRowsOf(const ContinuousView& view, Oid source) {
  return source == view.sources.driver &&
         (view.inserts_only ||
          (view.sources.is_linear && !list_member_oid(view.sources.joined, source)));
}

AttrNumber DriverColumnIn(const ContinuousView& view, Oid table, int column) {
  const auto number = static_cast<AttrNumber>(column);
  return table == view.sources.driver
             ? number
             : get_attnum(table, get_attname(view.sources.driver, number, false));
}

bool IsBucketOfInnerTime(const ContinuousView& outer, const ContinuousView& inner) {
  const Var* source = outer.program->axis.source;
  return outer.sources.is_plain && source != nullptr &&
         source->varattno == inner.program->time_output;
}

List* FollowedSources(const ContinuousView& view) {
  const ViewSources& sources = view.sources;
  List* followed = view.inserts_only ? NIL : list_copy(sources.joined);
  followed = list_append_unique_oid(
      followed, sources.driver_is_view ? StatesReadBy(sources.driver) : sources.driver);
  list_sort(followed, list_oid_cmp);
  return followed;
}

}  // namespace columnar::views
