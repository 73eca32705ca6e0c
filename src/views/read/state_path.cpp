// The planner half of the state scan.

#include "pg/guard.h"
#include "pg/hooks.h"
#include "pg/nodes.h"
#include "planner/scan_path.h"
#include "views/catalog/own_functions.h"
#include "views/catalog/view_catalog.h"
#include "views/definition/program.h"
#include "views/read/live_states.h"
#include "views/read/state_scan.h"
#include "views/read/state_source.h"
#include "views/read/stored_rows.h"

namespace columnar::views {
namespace {

// Above this share of the states, reading them all is quicker than following the index.
constexpr double kMostSelectivityForIndex = 0.2;

const CustomScanMethods kStateScanMethods = {kStateScanName, CreateStateScan};

struct TimeBound {
  int strategy;  // 0 if the clause is no bound
  Node* value;
};

TimeBound AsTimeBound(const ContinuousView& view, Index varno, Expr* clause) {
  if (view.layout.time_key < 0 || !is_opclause(clause)) return {};
  const auto* comparison = castNode(OpExpr, clause);
  if (list_length(comparison->args) != 2) return {};
  const auto is_time_key = [&](const void* node) {
    const auto* column = static_cast<const Var*>(node);
    return IsA(node, Var) && column->varno == static_cast<int>(varno) &&
           column->varattno == view.layout.KeyColumn(view.layout.time_key);
  };
  const bool is_commuted = !is_time_key(linitial(comparison->args));
  Node* value = AsNode(list_nth(comparison->args, is_commuted ? 0 : 1));
  const Oid type = view.program->axis.type;
  if (!is_time_key(list_nth(comparison->args, is_commuted ? 1 : 0)) || TypeOf(value) != type ||
      contain_var_clause(value) || contain_volatile_functions(value) || contain_subplans(value)) {
    return {};
  }
  const int strategy = get_op_opfamily_strategy(
      comparison->opno, lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf);
  return {is_commuted && strategy != 0 ? BTCommuteStrategyNumber(strategy) : strategy, value};
}

const ContinuousView& ViewOfScan(PlannerInfo* root, const RelOptInfo* rel) {
  const ContinuousView* view = FindViewByState(planner_rt_fetch(rel->relid, root)->relid);
  if (view == nullptr) RefuseIncompleteView();
  return *view;
}

Plan* MakeStateScan(const ContinuousView& view, Index varno, List* outputs, List* conditions,
                    StateSelection selection, bool use_index) {
  CustomScan* plan = makeNode(CustomScan);
  ++scans_planned;
  plan->methods = &kStateScanMethods;
  plan->flags = CUSTOMPATH_SUPPORT_PROJECTION;
  plan->scan.scanrelid = varno;
  plan->scan.plan.targetlist = outputs;
  plan->scan.plan.qual = conditions;
  // A condition that can fail, or tell of its arguments, must not meet the keys of deleted rows.
  const bool hides_emptied = view.program->subtracts && contain_leaked_vars(AsNode(conditions));
  plan->custom_private = lappend_int(
      lappend_int(lappend_int(NIL, static_cast<int>(selection)), use_index), hides_emptied);
  for (auto* clause : Each<Expr*>(plan->scan.plan.qual)) {
    if (const TimeBound bound = AsTimeBound(view, varno, clause); bound.strategy != 0) {
      plan->custom_exprs = lappend(plan->custom_exprs, Copy(bound.value));
      plan->custom_private = lappend_int(plan->custom_private, bound.strategy);
    }
  }
  return &plan->scan.plan;
}

Plan* PlanStateScan(PlannerInfo* root, RelOptInfo* rel, CustomPath* path, List* outputs,
                    List* clauses, List* /*children*/) {
  return MakeStateScan(ViewOfScan(root, rel), rel->relid, outputs,
                       extract_actual_clauses(clauses, false),
                       static_cast<StateSelection>(linitial_int(path->custom_private)),
                       lsecond_int(path->custom_private) != 0);
}

const CustomPathMethods kStatePathMethods = {kStateScanName, PlanStateScan, nullptr};

// Takes the condition out of the relation's restrictions, and returns its with_history.
const Const* TakeReadStates(RelOptInfo* rel) {
  for (auto* restriction : Each<RestrictInfo*>(rel->baserestrictinfo)) {
    if (!IsCallOf(restriction->clause, OwnFunction::kReadStates)) continue;
    const void* with_history = lsecond(castNode(FuncExpr, restriction->clause)->args);
    if (!IsA(with_history, Const)) continue;
    rel->baserestrictinfo = list_delete_ptr(rel->baserestrictinfo, restriction);
    return static_cast<const Const*>(with_history);
  }
  return nullptr;
}

// In TopMemoryContext. What ANALYZE finds in such a table are the NULLs of the packs' rows, by
// which no condition would let a state through.
List* mostly_packed_tables = NIL;

void NoteWhetherMostlyPacked(Oid table, bool is_so) {
  MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);
  mostly_packed_tables = is_so ? list_append_unique_oid(mostly_packed_tables, table)
                               : list_delete_oid(mostly_packed_tables, table);
  MemoryContextSwitchTo(outer);
}

[[gnu::hot]] bool HideStatisticsOfPacks(PlannerInfo* /*root*/, RangeTblEntry* entry,
                                        AttrNumber /*column*/, VariableStatData* /*data*/) {
  return mostly_packed_tables != NIL && entry->rtekind == RTE_RELATION &&
         list_member_oid(mostly_packed_tables, entry->relid);
}

void AddStatePath(PlannerInfo* root, RelOptInfo* rel, StateSelection selection) {
  const ContinuousView& view = ViewOfScan(root, rel);
  if (get_plan_rowmark(root->rowMarks, rel->relid) != nullptr) {
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
            errmsg("cannot lock rows in continuous view \"%s\"", get_rel_name(view.view)));
  }
  const double packed = EstimatePackedStates(view);
  const bool is_mostly_packed = packed > rel->tuples;
  NoteWhetherMostlyPacked(view.state, is_mostly_packed);
  rel->tuples += packed;
  set_baserel_size_estimates(root, rel);
  List* bounds = NIL;
  for (auto* restriction : Each<RestrictInfo*>(rel->baserestrictinfo)) {
    if (AsTimeBound(view, rel->relid, restriction->clause).strategy != 0) {
      bounds = lappend(bounds, restriction);
    }
  }
  const double selectivity = clauselist_selectivity(root, bounds, 0, JOIN_INNER, nullptr);
  const bool use_index = selectivity < kMostSelectivityForIndex || is_mostly_packed;

  CustomPath* path = makeNode(CustomPath);
  path->path.pathtype = T_CustomScan;
  path->path.parent = rel;
  path->path.pathtarget = rel->reltarget;
  path->path.param_info = get_baserel_parampathinfo(root, rel, rel->lateral_relids);
  path->path.rows = path->path.param_info != nullptr ? path->path.param_info->ppi_rows : rel->rows;
  const double share = std::min(selectivity / kMostSelectivityForIndex, 1.0);
  path->path.startup_cost = rel->baserestrictcost.startup + seq_page_cost;
  path->path.total_cost =
      path->path.startup_cost +
      share * (seq_page_cost * rel->pages +
               (cpu_tuple_cost + rel->baserestrictcost.per_tuple) * rel->tuples);
  path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
  path->custom_private = lappend_int(lappend_int(NIL, static_cast<int>(selection)), use_index);
  path->methods = &kStatePathMethods;
  rel->pathlist = NIL;
  rel->partial_pathlist = NIL;
  // No other scan may stand in for this one, such as an index scan that a join asks for.
  rel->indexlist = NIL;
  add_path(rel, &path->path);
}

[[gnu::hot]] void ReplaceStatePaths(PlannerInfo* root, RelOptInfo* rel, Index /*index*/,
                                    RangeTblEntry* entry) {
  if (entry->rtekind != RTE_RELATION || entry->inh || IS_DUMMY_REL(rel)) return;
  if (const Const* with_history = TakeReadStates(rel)) {
    StateSelection selection = DatumGetBool(with_history->constvalue) ? StateSelection::kShown
                                                                      : StateSelection::kTableRows;
    if (with_history->constisnull) selection = StateSelection::kUnhanded;
    AddStatePath(root, rel, selection);
  }
}

}  // namespace

void RefuseIncompleteView() {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("continuous view is not following its tables"),
          errdetail("The trigger on its state table is missing, as it is until a restore has "
                    "finished."));
}

// Only reached if the planner did not take the condition out.
COLUMNAR_SQL_FUNCTION(columnar_read_states) { RefuseIncompleteView(); }

void InitStatePath() {
  RegisterCustomScanMethods(&kStateScanMethods);
  RegisterBatchNode({&kStateScanMethods, MakeStateSource});
  pg::OnStatistics(HideStatisticsOfPacks);
  pg::OnTablePaths(pg::PathPhase::kViewStates, ReplaceStatePaths);
}

}  // namespace columnar::views

namespace columnar {

Plan* PlanLiveStates(const ContinuousView& view, Index varno, List* outputs, List* conditions,
                     double time_share) {
  const bool use_index = time_share < views::kMostSelectivityForIndex;
  return views::MakeStateScan(view, varno, outputs, conditions, views::StateSelection::kTableRows,
                              use_index);
}

}  // namespace columnar
