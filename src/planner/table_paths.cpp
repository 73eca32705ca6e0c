#include "planner/table_paths.h"

#include "executor/expression_shapes.h"
#include "planner/engine_costs.h"
#include "planner/ordering.h"
#include "planner/scan_path.h"

namespace columnar {
namespace {

List* WithoutSequentialScans(List* paths) {
  List* kept = NIL;
  for (int place = 0; place < list_length(paths); ++place) {
    auto* path = static_cast<Path*>(list_nth(paths, place));
    if (path->pathtype != T_SeqScan) kept = lappend(kept, path);
  }
  return kept;
}

void AddSerialAndPartial(const ScannedTable& table, ScanRequest request) {
  request.outer_rels = table.rel->lateral_relids;
  Path* serial = MakeScanPath(table, request);
  request.workers = WorkersFor(table);
  // The engine shares a plain scan among its threads, and cannot inside a worker.
  if (request.workers > 0 && request.plan.mode == ScanMode::kRows &&
      !NeedsWorkerProcesses(table.root)) {
    serial->parallel_safe = false;
    request.workers = 0;
  }
  add_path(table.rel, serial);
  if (request.workers == 0) return;
  Path* partial = MakeScanPath(table, request);
  if (partial->parallel_safe) add_partial_path(table.rel, partial);
}

struct SoughtColumn {
  const ScannedTable* table;
  AttrNumber column;
};

bool IsSoughtColumn(PlannerInfo* /*root*/, RelOptInfo* /*rel*/, EquivalenceClass* /*class*/,
                    EquivalenceMember* member, void* argument) {
  const auto* sought = static_cast<const SoughtColumn*>(argument);
  return ColumnOfTable(*sought->table, member->em_expr) == sought->column;
}

// The join clauses that can skip blocks, given a row of the other side.
List* SkippingJoinClauses(const ScannedTable& table) {
  RelOptInfo* rel = table.rel;
  List* clauses = NIL;
  for (int place = 0; place < list_length(rel->joininfo); ++place) {
    RestrictInfo* join = list_nth_node(RestrictInfo, rel->joininfo, place);
    const FunctionCall call(join->clause);
    if (list_length(call.arguments) == 2 && join_clause_is_movable_to(join, rel) &&
        (table.SkipsBy(ColumnOfTable(table, call.argument(0))) ||
         table.SkipsBy(ColumnOfTable(table, call.argument(1))))) {
      clauses = lappend(clauses, join);
    }
  }
  for (AttrNumber column = 1; rel->has_eclass_joins && column <= rel->max_attr; ++column) {
    if (!table.SkipsBy(column)) continue;
    SoughtColumn sought{&table, column};
    clauses = list_concat(
        clauses, generate_implied_equalities_for_column(table.root, rel, IsSoughtColumn, &sought,
                                                        rel->lateral_referencers));
  }
  return clauses;
}

void AddParameterizedPaths(const ScannedTable& table) {
  const List* clauses = SkippingJoinClauses(table);
  for (int place = 0; place < list_length(clauses); ++place) {
    const RestrictInfo* join = list_nth_node(RestrictInfo, clauses, place);
    ScanRequest request;
    request.outer_rels = bms_del_member(bms_union(join->clause_relids, table.rel->lateral_relids),
                                        static_cast<int>(table.rel->relid));
    if (!bms_is_empty(request.outer_rels)) add_path(table.rel, MakeScanPath(table, request));
  }
}

}  // namespace

[[gnu::hot]] void AddTablePaths(PlannerInfo* root, RelOptInfo* rel) {
  const ScannedTable* table = DescribeTable(root, rel);
  if (table == nullptr) return;
  rel->pathlist = WithoutSequentialScans(rel->pathlist);
  rel->partial_pathlist = WithoutSequentialScans(rel->partial_pathlist);
  ScanRequest plain;
  if (root->sort_pathkeys == NIL) plain.plan.expected_rows = ExpectedRows(root);
  AddSerialAndPartial(*table, plain);
  if (const auto ordered = RequestOrderedScan(*table)) AddSerialAndPartial(*table, *ordered);
  if (const auto latest = RequestLatestScan(*table)) AddSerialAndPartial(*table, *latest);
  AddParameterizedPaths(*table);
}

}  // namespace columnar
