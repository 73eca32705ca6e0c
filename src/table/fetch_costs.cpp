// Costs are multiples of cpu_operator_cost, which stands for about 10 ns.

#include "table/fetch_costs.h"

#include <algorithm>
#include <cmath>

#include "options/open_relation.h"
#include "options/table_options.h"
#include "segment/segment_spec.h"
#include "table/access_method.h"
#include "table/read/block_values.h"
#include "table/table_reader.h"

namespace columnar {
namespace {

// For each row of a block that is decoded whole.
constexpr double kDecodeFixedValue = 0.1;
constexpr double kDecodeValueByte = 0.04;
// Picking out one row still takes this share of that.
constexpr double kShareOfBlockForOneRow = 0.25;

struct FetchedRow {
  double cost = kDecodeFixedValue;  // its id
  double bytes = sizeof(RowId);
};

// A slot decodes every column up to the last that is needed.
FetchedRow DescribeFetchedRow(Relation table, const IndexPath& path) {
  FetchedRow row;
  const RelOptInfo& rel = *path.indexinfo->rel;
  if (path.path.pathtype == T_IndexOnlyScan) return row;
  const auto is_needed = [&](int column) {
    return rel.attr_needed[column - rel.min_attr] != nullptr;
  };
  int last = rel.max_attr;
  while (last > 0 && !is_needed(last) && !is_needed(0)) --last;
  for (int column = 1; column <= last; ++column) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(table), column - 1);
    if (attribute.attisdropped) continue;
    const int width = pg::Call([&] {
      const int measured = get_attavgwidth(RelationGetRelid(table), attribute.attnum);
      return measured > 0 ? measured : get_typavgwidth(attribute.atttypid, attribute.atttypmod);
    });
    row.cost += attribute.attbyval ? kDecodeFixedValue : width * kDecodeValueByte;
    row.bytes += std::max<int>(width, sizeof(Datum));
  }
  return row;
}

// How much of a scan goes through the blocks in order. `correlation` is with the order of arrival.
double ShareInStoredOrder(Relation table, const IndexOptInfo& index, double correlation) {
  const TableOptions options = OptionsOf(table);
  if (options.order_by.empty()) return correlation * correlation;
  const AttrNumber leading = options.order_by.front().attribute;
  if (index.indexkeys[0] == leading) return 1;
  return leading == options.time_column ? correlation * correlation : 0;
}

// Of one of `scans`, each of which takes `selectivity` of the table.
double CostOfFetches(Relation table, const IndexPath& path, double scans, double selectivity,
                     double correlation) {
  // Rows of the tail are as cheap as a heap's.
  const double stored_rows = EstimateTable(table).segment_rows;
  const double fetches = stored_rows * selectivity * scans;
  if (fetches <= 1) return 0;
  const FetchedRow row = DescribeFetchedRow(table, path);
  const double one = std::min<double>(stored_rows, kBlockRows) * row.cost * kShareOfBlockForOneRow;
  // The first is paid for by the page that PostgreSQL reckons with.
  const double singly = (fetches - 1) * one;
  const double all_blocks = stored_rows * row.cost;
  const double cached_share =
      std::min(1.0, BlockValues::kBusyCacheBytes / (stored_rows * row.bytes));
  const double at_random =
      cached_share * std::min(singly, all_blocks) + (1 - cached_share) * singly;
  const double in_order = std::min(at_random, (scans - 1) * one + fetches * row.cost);
  return std::lerp(at_random, in_order, ShareInStoredOrder(table, *path.indexinfo, correlation)) /
         scans;
}

void EstimateIndexAndFetches(PlannerInfo* root, IndexPath* path, double scans, Cost* startup,
                             Cost* total, Selectivity* selectivity, double* correlation,
                             double* pages) {
  GetIndexAmRoutineByAmId(path->indexinfo->relam, false)
      ->amcostestimate(root, path, scans, startup, total, selectivity, correlation, pages);
  *total += cpu_operator_cost * pg::Entry([&] {
              const OpenRelation table(planner_rt_fetch(path->indexinfo->rel->relid, root)->relid,
                                       NoLock);
              return CostOfFetches(table.get(), *path, scans, *selectivity, *correlation);
            });
}

}  // namespace

[[gnu::hot]] void ChargeIndexesForFetches(PlannerInfo* /*root*/, Oid table, bool is_parent,
                                          RelOptInfo* rel) {
  if (rel->indexlist == NIL || is_parent || !IsColumnar(table)) return;
  for (int place = 0; place < list_length(rel->indexlist); ++place) {
    IndexOptInfo* index = list_nth_node(IndexOptInfo, rel->indexlist, place);
    // Before PostgreSQL 16 the field is declared without its parameters.
    index->amcostestimate = reinterpret_cast<decltype(index->amcostestimate)>(
        reinterpret_cast<void (*)()>(EstimateIndexAndFetches));
  }
}

}  // namespace columnar
