// The rows of columnar.continuous_views.

#include "views/catalog/listing.h"

#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/trigger_catalog.h"
#include "views/catalog/view_catalog.h"
#include "views/definition/program.h"
#include "views/read/live_states.h"
#include "views/read/marks.h"
#include "views/upkeep/activity.h"

namespace columnar::views {
namespace {

const char* StateNameOf(const ContinuousView& view, const Marks& marks) {
  if (marks.failure != nullptr) return "failed";
  if (marks.is_unbuilt) return "building";
  return view.options.populate == ViewOptions::Populate::kNever ? "partial" : "ready";
}

int64_t BytesOf(Oid table) {
  return DatumGetInt64(DirectFunctionCall1(pg_total_relation_size, ObjectIdGetDatum(table)));
}

void ListView(const ContinuousView& view, ReturnSetInfo* result) {
  const Marks marks = IsUnloggedOnStandby(view) ? Marks{} : ReadMarks(view, GetActiveSnapshot());
  // An error can quote the table's values.
  const bool shows_failure = marks.failure != nullptr &&
                             pg_class_aclcheck(view.view, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
  auto* values = Allocate<Datum>(result->setDesc->natts);
  auto* nulls = Allocate<bool>(result->setDesc->natts);
  int column = 0;
  const auto add = [&](Datum value, bool is_null = false) {
    values[column] = value;
    nulls[column++] = is_null;
  };
  add(ObjectIdGetDatum(view.view));
  add(ObjectIdGetDatum(view.sources.driver));
  add(CStringGetTextDatum(DefinitionText(view)));
  add(CStringGetTextDatum(StateNameOf(view, marks)));
  add(Int64GetDatum(BytesOf(view.state) + BytesOf(view.marks)));
  add(Int64GetDatum(ActivityOf(view.state).times_chosen));
  add(ObjectIdGetDatum(view.target), !OidIsValid(view.target));
  add(CStringGetTextDatum(OptionsText(view)));
  add(ObjectIdGetDatum(view.state));
  add(Int64GetDatum(marks.stale_count));
  add(shows_failure ? CStringGetTextDatum(marks.failure) : 0, !shows_failure);
  tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

}  // namespace

char* DefinitionText(const ContinuousView& view) {
  // It reads the rule under the active snapshot, which may be older than the view.
  PushActiveSnapshot(GetCatalogSnapshot(RewriteRelationId));
  char* sql =
      TextDatumGetCString(DirectFunctionCall1(pg_get_viewdef, ObjectIdGetDatum(view.definition)));
  PopActiveSnapshot();
  sql[strlen(sql) - 1] = '\0';  // the semicolon
  return sql + strspn(sql, " ");
}

char* OptionsText(const ContinuousView& view) {
  ViewOptions options = view.options;
  if (OidIsValid(view.target)) options.target = QualifiedName(view.target);
  if (options.time_column != nullptr && view.program->time_output != InvalidAttrNumber) {
    options.time_column = get_attname(view.view, view.program->time_output, false);
  }
  const bool may_follow_joins = view.sources.joined != NIL && !OidIsValid(view.target) &&
                                options.populate != ViewOptions::Populate::kNever;
  return FormatViewOptions(options, view.settings != SettingUse::kNone, may_follow_joins);
}

COLUMNAR_SQL_FUNCTION(columnar_list_continuous_views) {
  InitMaterializedSRF(fcinfo, 0);
  for (auto* marker : Each<Marker*>(AllMarkers())) {
    LockRelationOid(marker->view, AccessShareLock);
    if (const ContinuousView* view = FindViewByState(marker->state)) {
      ListView(*view, castNode(ReturnSetInfo, fcinfo->resultinfo));
    }
  }
  return 0;
}

}  // namespace columnar::views
