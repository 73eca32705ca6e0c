#include "pg/guard.h"
#include "pg/nodes.h"
#include "rewrite/verdicts.h"
#include "rewrite/view_shape.h"
#include "views/catalog/view_catalog.h"

namespace columnar::rewrite {
namespace {

// Makes an error's position point into the query that is explained.
void PointIntoQuery(void* text) {
  if (const int position = geterrposition(); position > 0) {
    errposition(0);
    internalerrposition(position);
    internalerrquery(static_cast<const char*>(text));
  }
}

List* AnalyzeOneStatement(char* text) {
  ErrorContextCallback context = {error_context_stack, PointIntoQuery, text};
  error_context_stack = &context;
  List* statements = pg_parse_query(text);
  if (list_length(statements) != 1) {
    ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("explain_rewrite needs exactly one statement")));
  }
  Oid* parameter_types = nullptr;
  int parameter_count = 0;
  List* queries = pg_analyze_and_rewrite_varparams(linitial_node(RawStmt, statements), text,
                                                   &parameter_types, &parameter_count, nullptr);
  error_context_stack = context.previous;
  return queries;
}

// Starting a plan as EXPLAIN does checks the same privileges.
void CheckMayExplain(PlannedStmt* plan, const char* text) {
  QueryDesc* query = CreateQueryDesc(plan, text, GetActiveSnapshot(), InvalidSnapshot,
                                     None_Receiver, nullptr, nullptr, 0);
  ExecutorStart(query, EXEC_FLAG_EXPLAIN_ONLY);
  ExecutorEnd(query);
  FreeQueryDesc(query);
}

List* AddViewsOfTables(List* views, const PlannedStmt* plan) {
  for (const RangeTblEntry* entry : Each<RangeTblEntry*>(plan->rtable)) {
    if (entry->rtekind != RTE_RELATION) continue;
    views = list_concat_unique_ptr(views, ViewsOnTable(entry->relid));
  }
  return views;
}

const char* WhyNotConsidered(const ContinuousView& view) {
  const char* never = ShapeOfView(view, 1).never;
  return never != nullptr ? never : "the query does not group or aggregate this table by itself";
}

}  // namespace
}  // namespace columnar::rewrite

COLUMNAR_SQL_FUNCTION(columnar_explain_rewrite) {
  using namespace columnar;
  using namespace columnar::rewrite;
  char* source = text_to_cstring(PG_GETARG_TEXT_PP(0));
  List* verdicts = NIL;
  List* views = NIL;
  for (Query* query : Each<Query*>(AnalyzeOneStatement(source))) {
    if (query->commandType == CMD_UTILITY) {
      ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                      errmsg("explain_rewrite cannot explain a utility statement"),
                      errhint("Pass the query alone, without EXPLAIN or CREATE TABLE AS.")));
    }
    PlannedStmt* plan = PlanWithVerdicts(query, source, &verdicts);
    CheckMayExplain(plan, source);
    views = AddViewsOfTables(views, plan);
  }

  InitMaterializedSRF(fcinfo, 0);
  const auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
  List* listed = NIL;
  for (const ContinuousView* view : Each<ContinuousView*>(views)) {
    if (list_member_oid(listed, view->view)) continue;
    listed = lappend_oid(listed, view->view);
    const Verdict* verdict = FindVerdict(verdicts, view->view);
    Datum values[] = {
        ObjectIdGetDatum(view->view), BoolGetDatum(verdict != nullptr && verdict->chosen),
        CStringGetTextDatum(verdict != nullptr ? verdict->reason : WhyNotConsidered(*view))};
    bool nulls[lengthof(values)] = {};
    tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
  }
  PG_RETURN_VOID();
}
