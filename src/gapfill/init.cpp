// Finds the queries that fill gaps, wherever they are in a statement.

#include "gapfill/init.h"

#include "gapfill/gapfill_call.h"
#include "gapfill/query_levels.h"
#include "pg/compat_gapfill.h"
#include "pg/function_catalog.h"
#include "pg/guard.h"
#include "pg/hooks.h"
#include "pg/nodes.h"

namespace columnar::gapfill {
namespace {

// Every statement that is planned pays for this, so expressions are walked only for subqueries.
class GapfillSearch {
 public:
  [[gnu::hot]] void Visit(Query* query) {
    check_stack_depth();
    for (auto* entry : Each<RangeTblEntry*>(query->rtable)) {
      if (entry->rtekind == RTE_SUBQUERY) {
        Visit(entry->subquery);
      } else if (pg::FunctionInliner::MayApplyTo(entry)) {
        VisitFunction(entry, query);
      }
    }
    for (auto* common : Each<CommonTableExpr*>(query->cteList)) {
      Visit(castNode(Query, common->ctequery));
    }
    if (query->hasSubLinks) WalkQuery(query, VisitSubLinks, this, QTW_IGNORE_RC_SUBQUERIES);
    if (query->groupClause == NIL) return;
    if (const SortGroupClause* key = FindGapfillKey(query)) {
      FillGaps(query, *key);
      ++filled_;
    }
  }

  const pg::FunctionInliner& inliner() const { return inliner_; }

 private:
  static bool VisitSubLinks(Node* node, void* search) {
    if (node == nullptr) return false;
    if (!IsA(node, Query)) return WalkExpression(node, VisitSubLinks, search);
    static_cast<GapfillSearch*>(search)->Visit(castNode(Query, node));
    return false;
  }

  void VisitFunction(RangeTblEntry* entry, Query* query) {
    Query* body = inliner_.BodyOf(entry, query);
    if (body == nullptr) return;
    const int before = filled_;
    Visit(body);
    if (filled_ != before) pg::FunctionInliner::Replace(entry, body);
  }

  pg::FunctionInliner inliner_;
  int filled_ = 0;
};

[[gnu::hot]] PlannedStmt* PlanWithGapsFilled(const pg::PlannerCall& call) {
  GapfillSearch search;
  search.Visit(call.query);
  PlannedStmt* plan = call.Run();
  search.inliner().AddDependenciesTo(plan);
  return plan;
}

[[noreturn]] void RefuseStrayFill(const char* name) {
  throw Error(ERRCODE_FEATURE_NOT_SUPPORTED, Format("%s cannot be used here", name))
      .Hint(
          "Call it in the select list of a query that groups by time_bucket_gapfill, outside "
          "aggregates, subqueries and other calls of locf or interpolate.");
}

}  // namespace

// These are reached only where planning has not replaced them.

COLUMNAR_SQL_FUNCTION(columnar_gapfill) {
  throw Error(ERRCODE_FEATURE_NOT_SUPPORTED, "time_bucket_gapfill must be a key of GROUP BY")
      .Hint("Group by the call itself, and cast or format it in the select list.");
}

COLUMNAR_SQL_FUNCTION(columnar_locf) { RefuseStrayFill("locf"); }

COLUMNAR_SQL_FUNCTION(columnar_interpolate) { RefuseStrayFill("interpolate"); }

}  // namespace columnar::gapfill

void columnar::InitGapfill() {
  pg::AroundPlanner(pg::Phase::kGapFilling, gapfill::PlanWithGapsFilled);
}
