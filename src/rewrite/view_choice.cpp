#include "rewrite/view_choice.h"

#include <cstring>

#include "pg/nodes.h"
#include "rewrite/function_rights.h"
#include "rewrite/merge_plan.h"
#include "rewrite/rest_scan.h"
#include "rewrite/verdicts.h"
#include "rewrite/view_cost.h"
#include "rewrite/view_plan.h"
#include "views/catalog/view_catalog.h"
#include "views/read/live_states.h"

namespace columnar::rewrite {

bool enable_view_rewrite = true;

namespace {

struct Candidate {
  ViewMatch match;
  ViewCost cost;
};

void Reject(const ContinuousView& view, const char* reason) {
  RecordVerdict({view.view, false, reason});
}

const char* SpellOut(const Mismatch& mismatch, const GroupedQuery& query) {
  if (mismatch.culprit == nullptr) return mismatch.words;
  Node* culprit = Copy(AsNode(mismatch.culprit));
  ChangeVarNodes(culprit, static_cast<int>(query.table->relid), 1, 0);
  const Oid table = query.entry->relid;
  const char* gap = strstr(mismatch.words, "%s");
  return psprintf(
      "%.*s%s%s", static_cast<int>(gap - mismatch.words), mismatch.words,
      deparse_expression(culprit, deparse_context_for(get_rel_name(table), table), false, false),
      gap + 2);
}

const Path* CheapestPath(const RelOptInfo* relation) {
  const Path* cheapest = nullptr;
  for (const Path* path : Each<Path*>(relation->pathlist)) {
    if (cheapest == nullptr || path->total_cost < cheapest->total_cost) cheapest = path;
  }
  return cheapest;
}

// Returns why the view is out, or nullptr.
const char* Assess(const GroupedQuery& query, const ContinuousView& view, const Path& table_path,
                   Candidate* candidate) {
  if (Mismatch mismatch; !MatchView(query, view, &candidate->match, &mismatch)) {
    return WantsVerdicts() ? SpellOut(mismatch, query) : mismatch.words;
  }
  if (IsUnloggedOnStandby(view)) {
    return "the view is unlogged, so a standby cannot read it";
  }
  // A query on the table must not wait for work on a view.
  if (!ConditionalLockRelationOid(view.state, AccessShareLock)) {
    query.root->glob->transientPlan = true;  // so that a cached plan looks again
    return "another session has locked the view";
  }
  const char* useless = EstimateViewCost(candidate->match, table_path, &candidate->cost);
  if (useless == nullptr && !BeatsTable(candidate->match, candidate->cost, table_path)) {
    useless = "reading the table is cheaper";
  }
  if (useless != nullptr) UnlockRelationOid(view.state, AccessShareLock);
  return useless;
}

// Returns why the view cannot be read now and by this user, or nullptr.
const char* WhyUnreadable(PlannerInfo* root, const ViewMatch& match) {
  root->glob->dependsOnRole = true;
  const char* reason = nullptr;
  if (const Oid function = FindForbidden(MergingFunctions(match))) {
    reason = psprintf("reading the view needs the right to call %s", get_func_name(function));
  } else if (ActiveSnapshotSet()) {
    reason = WhyNotReady(*match.view, GetActiveSnapshot());
  }
  if (reason != nullptr) root->glob->transientPlan = true;
  return reason;
}

// The cheapest candidate that can be read.
const Candidate* Choose(PlannerInfo* root, List* candidates) {
  list_sort(candidates, [](const ListCell* a, const ListCell* b) {
    const auto* left = static_cast<const Candidate*>(lfirst(a));
    const auto* right = static_cast<const Candidate*>(lfirst(b));
    if (left->cost.total != right->cost.total) return left->cost.total < right->cost.total ? -1 : 1;
    return left->match.view->view < right->match.view->view ? -1 : 1;
  });
  const Candidate* chosen = nullptr;
  for (const Candidate* candidate : Each<Candidate*>(candidates)) {
    const ContinuousView& view = *candidate->match.view;
    if (chosen != nullptr) {
      if (!WantsVerdicts()) break;
      Reject(view,
             psprintf("view %s is at least as cheap", get_rel_name(chosen->match.view->view)));
    } else if (const char* reason = WhyUnreadable(root, candidate->match)) {
      Reject(view, reason);
    } else {
      chosen = candidate;
    }
  }
  return chosen;
}

}  // namespace

void ConsiderViews(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                   RelOptInfo* output) {
  if (input->reloptkind != RELOPT_BASEREL || input->rtekind != RTE_RELATION) return;
  if (!enable_view_rewrite && !WantsVerdicts()) return;
  const List* views = ViewsOnTable(planner_rt_fetch(input->relid, root)->relid);
  const Path* table_path = views == NIL ? nullptr : CheapestPath(output);
  if (table_path == nullptr || IsPlanningRest() || IsReadingViewSource()) return;

  GroupedQuery* query = PallocCopy(GroupedQuery{});
  const char* obstacle =
      enable_view_rewrite ? DescribeGroupedQuery(root, stage, input, table_path->pathtarget, query)
                          : "columnar.enable_view_rewrite is off";
  List* candidates = NIL;
  for (const ContinuousView* view : Each<ContinuousView*>(views)) {
    Candidate candidate = {};
    const char* reason =
        obstacle != nullptr ? obstacle : Assess(*query, *view, *table_path, &candidate);
    if (reason != nullptr) {
      Reject(*view, reason);
    } else {
      candidates = lappend(candidates, PallocCopy(candidate));
    }
  }

  if (const Candidate* chosen = Choose(root, candidates)) {
    output->pathlist = lappend(NIL, MakeViewPath(chosen->match, chosen->cost, output));
    output->partial_pathlist = NIL;
  }
}

}  // namespace columnar::rewrite
