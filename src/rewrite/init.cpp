#include "rewrite/init.h"

#include "pg/hooks.h"
#include "rewrite/answer_node.h"
#include "rewrite/join_split.h"
#include "rewrite/states_node.h"
#include "rewrite/view_choice.h"

namespace columnar {
namespace {

[[gnu::hot]] void RewriteUpperPaths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                                    RelOptInfo* output, void* /*extra*/) {
  if (stage != UPPERREL_GROUP_AGG && stage != UPPERREL_DISTINCT) return;
  rewrite::ConsiderViews(root, stage, input, output);
}

void ReplanOnChange(bool enabled, void* /*extra*/) {
  if (enabled != rewrite::enable_view_rewrite) ResetPlanCache();
}

}  // namespace

void InitRewrite() {
  DefineCustomBoolVariable("columnar.enable_view_rewrite",
                           "Lets the planner answer queries on a table from its continuous views.",
                           nullptr, &rewrite::enable_view_rewrite, true, PGC_USERSET, GUC_EXPLAIN,
                           nullptr, ReplanOnChange, nullptr);
  rewrite::RegisterAnswerNode();
  rewrite::RegisterStatesNode();
  rewrite::InitJoinSplit();
  pg::OnUpperPaths(pg::PathPhase::kViewRewrite, RewriteUpperPaths);
}

}  // namespace columnar
