// Costs are multiples of cpu_operator_cost, which PostgreSQL's executor takes about 10 ns to earn.

#include "planner/scan_costs.h"

#include <algorithm>
#include <cmath>

#include "executor/expression_shapes.h"
#include "planner/group_estimates.h"
#include "segment/segment_spec.h"

namespace columnar {
namespace {

// For each row.
constexpr double kDecodeNumber = 0.1;
constexpr double kDecodeShortText = 0.2;  // as a rule a dictionary
constexpr double kDecodeByte = 0.04;
constexpr double kDecodeJsonKey = 0.3;
constexpr double kKernelShare = 0.1;  // of what PostgreSQL's evaluator takes
constexpr double kReadTailRow = 4;
constexpr double kTakeCandidate = 0.3;
constexpr double kRankRow = 0.3;
constexpr double kFindGroup = 0.2;
// For each group, block and scan.
constexpr double kMakeGroup = 10;
constexpr double kCheckZoneMap = 10;
constexpr double kCheckBloomFilter = 100;
constexpr double kSearchIndex = 100;
constexpr double kStartScan = 400;

constexpr int kShortTextBytes = 24;
// Decoding only a few rows of a block saves no more than the rest of this.
constexpr double kLeastShareOfBlock = 0.3;

double ColumnCost(const ScannedTable& table, const Var* column) {
  if (column->varattno < 0 || get_typbyval(column->vartype)) return kDecodeNumber;
  int width = column->varattno > 0 ? get_attavgwidth(table.id, column->varattno) : 0;
  if (width == 0) width = get_typavgwidth(column->vartype, column->vartypmod);
  return width < kShortTextBytes ? kDecodeShortText : width * kDecodeByte;
}

// What decoding a row's worth of the expressions' inputs costs, leaving out and adding to those
// that are `decoded`.
double DecodeCost(const ScannedTable& table, Node* expressions, List** decoded) {
  PartExtractor extractor{.varno = OUTER_VAR, .takes_columns = true, .takes_key_tests = true};
  extractor.Extract(expressions);
  double cost = 0;
  for (int place = 0; place < list_length(extractor.parts); ++place) {
    Expr* part = ExprAt(extractor.parts, place);
    if (list_member(*decoded, part)) continue;
    *decoded = lappend(*decoded, part);
    if (!IsA(part, Var)) {
      cost += kDecodeJsonKey;
    } else if (ColumnOfTable(table, part) != InvalidAttrNumber) {
      cost += ColumnCost(table, castNode(Var, part));
    }
  }
  return cost;
}

double EvaluationCost(const ScannedTable& table, Node* expressions) {
  QualCost cost;
  cost_qual_eval_node(&cost, expressions, table.root);
  return cpu_operator_cost > 0 ? cost.per_tuple / cpu_operator_cost : 0;
}

// The column that a test, or every arm of an AND or OR, compares with something else.
AttrNumber TestedColumn(const ScannedTable& table, Expr* test) {
  if (is_andclause(test) || is_orclause(test)) {
    const List* arms = castNode(BoolExpr, test)->args;
    const AttrNumber column = TestedColumn(table, ExprAt(arms, 0));
    for (int place = 1; place < list_length(arms); ++place) {
      if (TestedColumn(table, ExprAt(arms, place)) != column) return InvalidAttrNumber;
    }
    return column;
  }
  const bool is_list = IsA(test, ScalarArrayOpExpr);
  if (!is_list && !IsA(test, OpExpr)) return InvalidAttrNumber;
  const List* operands =
      is_list ? castNode(ScalarArrayOpExpr, test)->args : castNode(OpExpr, test)->args;
  const Oid id = is_list ? castNode(ScalarArrayOpExpr, test)->opno : castNode(OpExpr, test)->opno;
  if (list_length(operands) != 2) return InvalidAttrNumber;
  for (const int side : {0, 1}) {
    const AttrNumber column = ColumnOfTable(table, ExprAt(operands, side));
    Node* other = AsNode(ExprAt(operands, 1 - side));
    if (column > 0 && !bms_overlap(pull_varnos(table.root, other), table.rel->relids)) {
      const bool is_sorted = column == table.time_column || column == table.leading_column;
      return is_sorted || get_oprrest(id) == F_EQSEL ? column : InvalidAttrNumber;
    }
  }
  return InvalidAttrNumber;
}

// The work up to the rows that pass the quals.
struct Filtering {
  double rows = 0;         // that pass
  double blocks = 1;       // of the whole table
  double blocks_read = 1;  // that are not skipped
  double block_rows = 1;
  double fixed_cost = 0;  // which stopping early does not save
  double cost = 0;
  List* decoded = NIL;

  // Decoding, at `cost_a_row`, some rows that are spread over the blocks that are read.
  double CostOfFetching(double fetched, double cost_a_row) const {
    const double touched = std::min(blocks_read, fetched) * block_rows;
    return cost_a_row * std::max(fetched, touched * kLeastShareOfBlock);
  }
};

double ShareOf(const ScannedTable& table, List* quals) {
  return clauselist_selectivity(table.root, quals, static_cast<int>(table.rel->relid), JOIN_INNER,
                                nullptr);
}

void EstimateSkipping(const ScannedTable& table, List* quals, Filtering& work) {
  List* on_leading = NIL;
  List* on_time = NIL;
  List* on_bloom = NIL;
  for (int place = 0; place < list_length(quals); ++place) {
    RestrictInfo* qual = list_nth_node(RestrictInfo, quals, place);
    const AttrNumber column = TestedColumn(table, qual->clause);
    if (!table.SkipsBy(column)) continue;
    List*& group = column == table.leading_column ? on_leading
                   : column == table.time_column  ? on_time
                                                  : on_bloom;
    group = lappend(group, qual);
  }
  const double segments = std::max(table.size.segments, 1.0);
  // Unless time leads the order, it skips only whole segments.
  const double segments_read = std::min(segments, std::ceil(segments * ShareOf(table, on_time)));
  const double opened = work.blocks * segments_read / segments;
  const double in_each = table.leading_column == table.time_column ? 1 : segments_read;
  work.blocks_read = std::min(opened, opened * ShareOf(table, on_leading) + in_each);
  work.fixed_cost +=
      kCheckZoneMap * (in_each > 1 ? opened : std::max(work.blocks_read, opened / segments));
  if (on_bloom == NIL) return;
  constexpr double kFalsePositives = 0.01;
  work.cost += kCheckBloomFilter * work.blocks_read;
  work.blocks_read *= std::min(1.0, work.block_rows * ShareOf(table, on_bloom) + kFalsePositives);
  work.blocks_read = std::max(work.blocks_read, 1.0);
}

// A cached plan outlives an empty tail. With an index to choose instead, that matters: each update
// adds a version to the tail, and a scan reads them all.
double ExpectedTailRows(const ScannedTable& table) {
  constexpr double kUsualTailRows = 1000;
  return std::max(table.size.tail_rows, table.has_tid_index ? kUsualTailRows : 0);
}

Filtering EstimateFiltering(const ScannedTable& table, const Path* path) {
  const ParamPathInfo* join = path->param_info;
  List* quals = list_concat_copy(table.rel->baserestrictinfo, join ? join->ppi_clauses : NIL);
  const double table_rows =
      std::max({table.size.segment_rows + table.size.tail_rows, table.rel->tuples, 1.0});
  Filtering work;
  work.rows = join ? join->ppi_rows : table.rel->rows;
  work.blocks = std::ceil(table_rows / kBlockRows);
  work.block_rows = table_rows / work.blocks;
  work.fixed_cost = kStartScan + kReadTailRow * ExpectedTailRows(table);
  EstimateSkipping(table, quals, work);

  double rows = work.blocks_read * work.block_rows;
  if (List* indexed = list_concat_copy(table.settled_quals, table.narrowed_quals)) {
    rows *= ShareOf(table, indexed);
    work.cost += kSearchIndex * work.blocks_read + kTakeCandidate * rows;
    work.blocks_read = std::clamp(rows, 1.0, work.blocks_read);
  }
  for (int place = 0; place < list_length(quals); ++place) {
    RestrictInfo* qual = list_nth_node(RestrictInfo, quals, place);
    Node* clause = AsNode(qual->clause);
    const double evaluation =
        EvaluationCost(table, clause) * (table.quals_run_on_batches ? kKernelShare : 1);
    work.fixed_cost += evaluation * table.size.tail_rows;
    if (list_member_ptr(table.settled_quals, qual)) continue;
    work.cost += work.CostOfFetching(rows, DecodeCost(table, clause, &work.decoded));
    work.cost += rows * evaluation;
    if (!table.SkipsBy(TestedColumn(table, qual->clause))) {
      rows = std::max(work.rows, rows * ShareOf(table, lappend(NIL, qual)));
    }
  }
  return work;
}

// What computing batch expressions costs for each row that passes the quals.
double CostOfComputing(const ScannedTable& table, List* expressions, Filtering& work) {
  Node* node = AsNode(expressions);
  return work.CostOfFetching(work.rows, DecodeCost(table, node, &work.decoded)) +
         work.rows * kKernelShare * EvaluationCost(table, node);
}

// The cost before the first row, and the rest, for all processes together.
struct ScanWork {
  double startup = 0;
  double run = 0;
  double rows = 0;
};

double OutputCost(const ScannedTable& table, const Path* path, Filtering& work) {
  return DecodeCost(table, AsNode(path->pathtarget->exprs), &work.decoded);
}

ScanWork CostStoredRows(const ScannedTable& table, const Path* path, Filtering work) {
  const double run = work.cost + work.CostOfFetching(work.rows, OutputCost(table, path, work));
  const double first_block = run / std::max(work.blocks_read, 1.0) * kLeastShareOfBlock;
  return {kStartScan + first_block, work.fixed_cost - kStartScan + run - first_block, work.rows};
}

ScanWork CostOrderedRows(const ScannedTable& table, const ScanPlan& plan, const Path* path,
                         Filtering work) {
  Expr* key = ExprAt(plan.sort_keys, 0);
  const AttrNumber column = ColumnOfTable(table, key);
  const double wanted = std::min<double>(plan.expected_rows, work.rows);
  double share = 1;  // of the blocks, that must be read to find the first rows
  if (column > 0 && (column == table.leading_column || column == table.time_column)) {
    share = wanted / work.rows + 1 / work.blocks_read;
  } else if (column > 0) {
    // Each block's best row is found from its zone map, and may then fail the quals.
    share = wanted * work.block_rows / work.rows;
  }
  share = std::min(share, 1.0);
  const double finding =
      work.cost + CostOfComputing(table, lappend(NIL, key), work) + kRankRow * work.rows;
  const double output = OutputCost(table, path, work);
  const auto sorting = [](double rows) { return 2 * rows * std::log2(rows + 1); };
  const double all = work.fixed_cost + finding + work.CostOfFetching(work.rows, output);
  work.blocks_read *= share;
  const double first = work.fixed_cost + share * finding + work.CostOfFetching(wanted, output);
  return {first + sorting(wanted),
          std::max(all - first, 0.0) + sorting(work.rows) - sorting(wanted), work.rows};
}

ScanWork CostLatestRows(const ScannedTable& table, const ScanPlan& plan, const Path* path,
                        Filtering work) {
  const double groups = EstimateGroups(table.root, table.rel, plan.group_keys, work.rows);
  const double rows = std::min(work.rows, groups * ProcessesOf(path));
  const double run = work.cost + CostOfComputing(table, plan.group_keys, work) +
                     kFindGroup * work.rows + kMakeGroup * groups +
                     work.CostOfFetching(rows, OutputCost(table, path, work));
  return {work.fixed_cost, run, rows};
}

}  // namespace

double ProcessesOf(const Path* path) {
  // As PostgreSQL reckons it: the leader has less time for the plan with every worker it serves.
  const double leader = parallel_leader_participation ? 1 - 0.3 * path->parallel_workers : 0;
  return std::max(path->parallel_workers + std::max(leader, 0.0), 1.0);
}

void CostScan(const ScannedTable& table, const ScanPlan& plan, Path* path) {
  const Filtering filtering = EstimateFiltering(table, path);
  const ScanWork work = plan.mode == ScanMode::kRows ? CostStoredRows(table, path, filtering)
                        : plan.mode == ScanMode::kOrdered
                            ? CostOrderedRows(table, plan, path, filtering)
                            : CostLatestRows(table, plan, path, filtering);
  const double processes = ProcessesOf(path);
  path->rows = clamp_row_est(work.rows / processes);
  path->startup_cost =
      table.rel->baserestrictcost.startup + work.startup * cpu_operator_cost / processes;
  path->total_cost =
      path->startup_cost + work.run * cpu_operator_cost / processes + cpu_tuple_cost * path->rows;
}

}  // namespace columnar
