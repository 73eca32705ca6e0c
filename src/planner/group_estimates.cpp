#include "planner/group_estimates.h"

#include <algorithm>

#include "executor/expression_shapes.h"
#include "functions/bucket.h"

namespace columnar {
namespace {

// The distance from a time's least value to its greatest, or 0 without statistics.
double SpanOfTime(PlannerInfo* root, Expr* time) {
  VariableStatData column;
  examine_variable(root, AsNode(time), 0, &column);
  double span = 0;
  AttStatsSlot histogram;
  if (HeapTupleIsValid(column.statsTuple) &&
      get_attstatsslot(&histogram, column.statsTuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
                       ATTSTATSSLOT_VALUES)) {
    span = static_cast<double>(DatumGetInt64(histogram.values[histogram.nvalues - 1])) -
           static_cast<double>(DatumGetInt64(histogram.values[0]));
    free_attstatsslot(&histogram);
  }
  ReleaseVariableStats(column);
  return span;
}

double ValuesOfExpression(PlannerInfo* root, const RelOptInfo* rel, Expr* key) {
  Bucket bucket;
  if (!RecognizeBucket(key, &bucket) || bucket.grid != BucketGrid::kFixed) {
    return DEFAULT_NUM_DISTINCT;
  }
  const double span = SpanOfTime(root, bucket.source);
  if (span <= 0) return DEFAULT_NUM_DISTINCT;
  // Filters on such tables mostly narrow the time.
  const double share = rel->tuples > 0 ? std::min(1.0, rel->rows / rel->tuples) : 1;
  return 1 + share * span / static_cast<double>(bucket.width);
}

}  // namespace

double EstimateGroups(PlannerInfo* root, const RelOptInfo* rel, List* keys, double rows) {
  List* columns = NIL;
  double groups = 1;
  for (int place = 0; place < list_length(keys); ++place) {
    Expr* key = ExprAt(keys, place);
    if (IsA(WithoutRelabel(key), Var)) {
      columns = lappend(columns, key);
    } else {
      groups *= std::min(ValuesOfExpression(root, rel, key),
                         estimate_num_groups(root, lappend(NIL, key), rows, nullptr, nullptr));
    }
  }
  groups *= estimate_num_groups(root, columns, rows, nullptr, nullptr);
  return clamp_row_est(std::min(groups, rows));
}

}  // namespace columnar
