// The share of rows that pass a MATCH predicate.

#include <algorithm>

#include "index/init.h"
#include "index/match_catalog.h"
#include "index/part_store.h"
#include "index/searched_text.h"
#include "index/text_condition.h"
#include "pg/guard.h"
#include "table/access_method.h"
#include "table/table_reader.h"

namespace columnar {
namespace {

// People search for what is rare.
constexpr double kDefaultMatchShare = 0.005;
// Planning must stay much cheaper than the search, however large the table.
constexpr uint64_t kRowsPerSampledRun = 16 * part::kMaxRunRows;
constexpr uint64_t kMostSampledRuns = 3;
// Most rows that may pass only share a granule with one that does.
constexpr double kPassingShareOfUnsure = 1.0 / 16;

// Looks the query up at evenly spaced rows of the table.
std::optional<double> SampleIndex(Relation table, const IndexedColumn& column, RunSearch& search) {
  const TableReader reader(table, GetActiveSnapshot(), TableReader::Purpose::kUpkeep);
  uint64_t total_rows = 0;
  for (const SegmentEntry& segment : reader.segments()) total_rows += segment.rows;

  const uint64_t wanted =
      std::clamp<uint64_t>(total_rows / kRowsPerSampledRun, 1, kMostSampledRuns);
  double shares = 0;
  int samples = 0;
  uint64_t next_sample = 0;
  uint64_t first_row = 0;
  uint64_t bytes_read = 0;
  for (const SegmentEntry& segment : reader.segments()) {
    std::unique_ptr<PartReader> part;
    for (; next_sample < wanted; ++next_sample) {
      const uint64_t row = total_rows * (2 * next_sample + 1) / (2 * wanted);
      if (row >= first_row + segment.rows) break;
      if (part == nullptr) part = OpenPart(column, segment.id, segment.rows, bytes_read);
      if (part == nullptr) continue;
      const RunReader run = part->Run(part->RunOfRow(row - first_row));
      const Hits hits = search.Find(run);
      shares += std::min(
          1.0, (hits.CountSure() + hits.CountUnsure() * kPassingShareOfUnsure) / run.rows());
      ++samples;
    }
    first_row += segment.rows;
  }
  if (samples == 0) return std::nullopt;
  // What the samples lack may still be elsewhere.
  return std::max(shares / samples, 1.0 / static_cast<double>(total_rows));
}

std::optional<double> EstimateFromIndex(Oid table_oid, Expr* operand, const BoundQuery& query) {
  const std::optional<ColumnPath> path = ColumnPathOf(operand);
  // A pattern would need a pass over the dictionary.
  if (!path || query.kind == MatchKind::kRegexp || !IsColumnar(table_oid)) return std::nullopt;
  Relation table = pg::Call([&] { return table_open(table_oid, NoLock); });
  std::optional<double> share;
  for (const IndexedColumn& column : IndexedColumnsOf(table, IndexState::kValid, AccessShareLock)) {
    if (!share && column.path == *path && column.spec.analysis == query.analysis &&
        !column.spec.has_documents) {
      share = SampleIndex(table, column, *MakeMatchSearch(column, CompileQuery(query)));
    }
  }
  pg::Call([&] { table_close(table, NoLock); });
  return share;
}

std::optional<double> EstimateMatch(PlannerInfo* root, Oid operator_oid, List* arguments,
                                    int relation) {
  // Under row-level security, EXPLAIN must not tell which words the hidden rows hold.
  if (!enable_inverted_index || root->qual_security_level > 0 || !ActiveSnapshotSet()) {
    return std::nullopt;
  }
  VariableStatData operand;
  Node* other = nullptr;
  bool operand_is_left = false;
  if (!get_restriction_variable(root, arguments, relation, &operand, &other, &operand_is_left)) {
    return std::nullopt;
  }
  ReleaseVariableStats(operand);
  if (!operand_is_left || !IsA(other, Const) || castNode(Const, other)->constisnull ||
      !IS_SIMPLE_REL(operand.rel) || operand.rel->rtekind != RTE_RELATION) {
    return std::nullopt;
  }
  const DeclaredKind kind = FindMatchFunction(get_opcode(operator_oid)).value().kind;
  const std::string_view text = VarlenaBytes(castNode(Const, other)->constvalue);
  return EstimateFromIndex(planner_rt_fetch(operand.rel->relid, root)->relid,
                           reinterpret_cast<Expr*>(operand.var), QueryOfValue(kind, text));
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_match_selectivity) {
  auto* root = reinterpret_cast<PlannerInfo*>(PG_GETARG_POINTER(0));
  const Oid operator_oid = PG_GETARG_OID(1);
  auto* arguments = reinterpret_cast<List*>(PG_GETARG_POINTER(2));
  const int relation = PG_GETARG_INT32(3);
  if (const std::optional<double> share = EstimateMatch(root, operator_oid, arguments, relation)) {
    PG_RETURN_FLOAT8(*share);
  }
  // Tries the query on the values that ANALYZE kept.
  PG_RETURN_FLOAT8(generic_restriction_selectivity(root, operator_oid, PG_GET_COLLATION(),
                                                   arguments, relation, kDefaultMatchShare));
}

}  // namespace columnar
