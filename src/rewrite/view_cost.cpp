#include "rewrite/view_cost.h"

#include <algorithm>

#include "pg/nodes.h"
#include "rewrite/bucket_coverage.h"
#include "rewrite/query_buckets.h"
#include "table/access_method.h"
#include "views/read/live_states.h"

namespace columnar::rewrite {
namespace {

// The length taken for a range whose ends are not known while planning.
constexpr double kUsualRangeSeconds = 7.0 * SECS_PER_DAY;

// Costs this close (a few milliseconds) go to a view that is several times smaller than its table:
// its cost stays put while the table grows under a cached plan.
constexpr Cost kNegligibleCost = 500;
constexpr double kWorthwhileReduction = 4;

// If groups must be sorted anyway, sorting this many states for each beats hashing them first.
constexpr double kMostStatesToSortForGroup = 2.5;

AskedRange EstimateRange(const ViewMatch& match) {
  AskedRange asked(match.axis->bucket.source_type);
  for (const TimeBound* bound : Each<TimeBound*>(match.bounds)) {
    Node* value = AsNode(bound->value);
    if (!IsA(value, Const)) value = estimate_expression_value(match.query->root, value);
    if (!IsA(value, Const)) continue;
    const Const* known = castNode(Const, value);
    asked.Narrow(bound->strategy, known->consttype, known->constvalue, known->constisnull);
  }
  return asked;
}

// The share of the rows asked for that lie in the range's ragged ends.
double RaggedShare(const ViewMatch& match, TimeRange range) {
  if ((match.bounds == NIL && match.cuts == NIL) || range.IsEmpty()) return 0;
  const Bucket& bucket = match.axis->bucket;
  const bool is_time = bucket.grid != BucketGrid::kIntegers;
  const TimeRange all = AskedRange(bucket.source_type).possibly;
  BucketMapper mapper(bucket);
  const bool knows_first = range.first != all.first && mapper.IsRegular(range.first);
  const bool knows_last = range.last != all.last && mapper.IsRegular(range.last);

  const bool has_unknown_end = match.bounds != NIL && !knows_first && !knows_last;
  double ragged =
      static_cast<double>(BucketLength(bucket)) * (list_length(match.cuts) + has_unknown_end);
  if (knows_first && mapper.Locate(range.first).first < range.first) {
    ragged += static_cast<double>(mapper.Locate(range.first).last - range.first + 1);
  }
  if (knows_last && mapper.Locate(range.last).last > range.last) {
    ragged += static_cast<double>(range.last - mapper.Locate(range.last).first + 1);
  }

  double length = kUsualRangeSeconds * (is_time ? USECS_PER_SEC : 1);
  const auto first = static_cast<double>(range.first);
  const auto now = static_cast<double>(GetCurrentStatementStartTimestamp());
  if (knows_first && knows_last) {
    length = static_cast<double>(range.last) - first + 1;
  } else if (knows_first && is_time && first < now) {
    length = now - first;
  }
  return std::min(ragged / length, 1.0);
}

// Whether a short range of `time` can be read without reading the whole table.
bool CanSeek(PlannerInfo* root, const RelOptInfo* table, Expr* time) {
  if (!IsA(time, Var)) return false;
  const RangeTblEntry* entry = planner_rt_fetch(table->relid, root);
  if (entry->relkind == RELKIND_PARTITIONED_TABLE) return true;
  for (const IndexOptInfo* index : Each<IndexOptInfo*>(table->indexlist)) {
    if (index->indpred == NIL && index->indexkeys[0] == castNode(Var, time)->varattno) return true;
  }
  Relation relation = table_open(entry->relid, NoLock);
  const bool has_zone_maps = IsColumnar(relation);
  table_close(relation, NoLock);
  return has_zone_maps;
}

// The share of the table's rows, and so of the view's states, that pass some of the filters.
Selectivity PassingShare(const GroupedQuery& query, const List* filters) {
  List* chosen = NIL;
  for (int i = 0; i < list_length(query.filters); ++i) {
    if (list_member_ptr(filters, list_nth(query.filters, i))) {
      chosen = lappend(chosen, list_nth(query.restrictions, i));
    }
  }
  return clauselist_selectivity(query.root, chosen, 0, JOIN_INNER, nullptr);
}

// The filters that let the scan of the states skip by the view's time key.
List* TimeKeyFilters(const ViewMatch& match) {
  if (match.view->layout.time_key < 0) return NIL;
  const auto* key =
      static_cast<ViewTerm*>(list_nth(match.shape->keys, match.view->layout.time_key));
  List* filters = key == match.axis ? list_copy(match.time_filters) : NIL;
  for (Expr* filter : Each<Expr*>(match.key_filters)) {
    if (TimeBound bound = {};
        list_member_ptr(match.keys, key) && RecognizeTimeBound(filter, key->expression, &bound)) {
      filters = lappend(filters, filter);
    }
  }
  return filters;
}

// Unlike estimate_rel_size, it does not take a new table for larger than it is.
double CountStates(Relation states, BlockNumber pages) {
  const FormData_pg_class* known = states->rd_rel;
  if (known->reltuples > 0 && known->relpages > 0) {
    return static_cast<double>(known->reltuples) / known->relpages * pages;
  }
  const double row_bytes = get_rel_data_width(states, nullptr) + MAXALIGN(SizeofHeapTupleHeader);
  return BLCKSZ / row_bytes * pages;
}

}  // namespace

const char* EstimateViewCost(const ViewMatch& match, const Path& table_path, ViewCost* cost) {
  const GroupedQuery& query = *match.query;
  Cost ends = 0;
  if (match.axis != nullptr) {
    const TimeRange range = EstimateRange(match).possibly;
    for (const Bucket* bucket : Each<Bucket*>(match.buckets)) {
      if (!HasParameter(bucket->expression) && !BucketsNest(match.axis->bucket, *bucket, range)) {
        return "the query's time buckets are not made of whole buckets of the view";
      }
    }
    const double share = RaggedShare(match, range);
    if (share == 1) return "the query's time range holds no whole bucket of the view";
    const Cost scan = query.table->cheapest_total_path->total_cost;
    const bool scans_all =
        share > 0 && !CanSeek(query.root, query.table, match.axis->bucket.source);
    ends = scans_all ? scan + share * std::max(table_path.total_cost - scan, 0.0)
                     : share * table_path.total_cost;
  }

  Relation states = table_open(match.view->state, NoLock);
  const BlockNumber pages = RelationGetNumberOfBlocks(states);
  const double rows = CountStates(states, pages);
  table_close(states, NoLock);
  const double packed = CountPackedStates(*match.view);
  const double stored = rows + packed;

  cost->time_share = PassingShare(query, TimeKeyFilters(match));
  cost->scan = cost->time_share *
               (pages * seq_page_cost + rows * cpu_tuple_cost + packed * cpu_operator_cost);
  const int columns =
      list_length(match.keys) + list_length(TimeColumnsOf(match)) + list_length(match.parts);
  cost->states = clamp_row_est(
      stored * PassingShare(query, list_concat_copy(match.time_filters, match.key_filters)));
  cost->groups = std::min(table_path.rows, cost->states);
  cost->sorts = query.is_ordered && grouping_is_sortable(query.group_clauses) &&
                cost->states <= kMostStatesToSortForGroup * cost->groups;
  cost->total = cost->scan + ends + cost->states * columns * cpu_operator_cost +
                cost->groups * (cpu_tuple_cost + query.target->cost.per_tuple);
  return nullptr;
}

bool BeatsTable(const ViewMatch& match, const ViewCost& cost, const Path& table_path) {
  const bool is_smaller = cost.states * kWorthwhileReduction <= match.query->table->rows;
  return cost.total < table_path.total_cost + (is_smaller ? kNegligibleCost : 0);
}

}  // namespace columnar::rewrite
