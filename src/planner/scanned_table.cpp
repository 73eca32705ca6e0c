#include "planner/scanned_table.h"

#include <new>
#include <utility>

#include "executor/expression_shapes.h"
#include "executor/switches.h"
#include "index/index_filter.h"
#include "index/match_filter.h"
#include "options/table_options.h"
#include "pg/compat_executor.h"
#include "pg/guard.h"
#include "table/access_method.h"
#include "table/table_indexes.h"

namespace columnar {
namespace {

// A virtual slot has no xmin or xmax, and WHERE CURRENT OF needs a TID scan.
bool NeedsAccessMethod(const RelOptInfo* rel) {
  Bitmapset* used = nullptr;
  pull_varattnos(AsNode(rel->reltarget->exprs), rel->relid, &used);
  for (int place = 0; place < list_length(rel->baserestrictinfo); ++place) {
    Expr* clause = list_nth_node(RestrictInfo, rel->baserestrictinfo, place)->clause;
    if (IsA(clause, CurrentOfExpr)) return true;
    pull_varattnos(AsNode(clause), rel->relid, &used);
  }
  for (const int attribute : {MinTransactionIdAttributeNumber, MinCommandIdAttributeNumber,
                              MaxTransactionIdAttributeNumber, MaxCommandIdAttributeNumber}) {
    if (bms_is_member(attribute - FirstLowInvalidHeapAttributeNumber, used)) return true;
  }
  return false;
}

// Throws.
void DescribeLayout(Relation relation, ScannedTable& table) {
  table.size = EstimateTable(relation);
  table.has_tid_index = HasTidIndex(relation);
  const TableOptions options = OptionsOf(relation);
  table.time_column = options.time_column;
  if (!options.order_by.empty()) table.leading_column = options.order_by[0].attribute;
  for (const AttrNumber column : options.bloom_filter_columns) {
    table.bloom_columns = pg::Call([&] { return bms_add_member(table.bloom_columns, column); });
  }
}

void DescribeQuals(Relation relation, ScannedTable& table) {
  table.quals_run_on_batches = enable_vectorization;
  for (int place = 0; place < list_length(table.rel->baserestrictinfo); ++place) {
    RestrictInfo* qual = list_nth_node(RestrictInfo, table.rel->baserestrictinfo, place);
    if (qual->pseudoconstant) continue;
    if (!CanRunOnBatches(qual->clause)) {
      table.quals_run_on_batches = false;
    } else if (restriction_is_securely_promotable(qual, table.rel)) {
      const IndexAnswer answer =
          pg::Entry([&] { return HowIndexesAnswer(relation, qual->clause); });
      if (answer == IndexAnswer::kNone) continue;
      List*& quals = answer == IndexAnswer::kSettles ? table.settled_quals : table.narrowed_quals;
      quals = lappend(quals, qual);
    }
  }
}

// A handful of rows that is no time series and is not searched has nothing to skip or to batch.
bool IsLookupTable(const ScannedTable& table) {
  constexpr double kMaxLookupRows = 128;
  if (table.size.segment_rows + table.size.tail_rows >= kMaxLookupRows ||
      table.time_column != InvalidAttrNumber || table.rel->reloptkind != RELOPT_BASEREL ||
      table.settled_quals != NIL || table.narrowed_quals != NIL) {
    return false;
  }
  for (int place = 0; place < list_length(table.rel->baserestrictinfo); ++place) {
    Expr* qual = list_nth_node(RestrictInfo, table.rel->baserestrictinfo, place)->clause;
    if (pg::Entry([qual] { return MatchFilter::OperandOf(qual); }) != nullptr) return false;
  }
  return true;
}

bool CollectLeaves(PlannerInfo* root, RelOptInfo* rel, List** leaves) {
  if (IS_DUMMY_REL(rel)) return true;
  if (!planner_rt_fetch(rel->relid, root)->inh) {
    ScannedTable* table = DescribeTable(root, rel);
    *leaves = lappend(*leaves, table);
    return table != nullptr;
  }
  for (int place = 0; place < list_length(root->append_rel_list); ++place) {
    const AppendRelInfo* link = list_nth_node(AppendRelInfo, root->append_rel_list, place);
    if (link->parent_relid == rel->relid &&
        !CollectLeaves(root, root->simple_rel_array[link->child_relid], leaves)) {
      return false;
    }
  }
  return true;
}

Node* TranslateDownTo(PlannerInfo* root, Index rel, Node* node, const RelOptInfo* ancestor) {
  AppendRelInfo* link = root->append_rel_array != nullptr ? root->append_rel_array[rel] : nullptr;
  if (link == nullptr || (ancestor != nullptr && ancestor->relid == rel)) return node;
  return adjust_appendrel_attrs(root, TranslateDownTo(root, link->parent_relid, node, ancestor), 1,
                                &link);
}

}  // namespace

[[gnu::hot]] ScannedTable* DescribeTable(PlannerInfo* root, RelOptInfo* rel) {
  const RangeTblEntry* entry = planner_rt_fetch(rel->relid, root);
  if (entry->rtekind != RTE_RELATION || entry->inh || entry->tablesample != nullptr ||
      IS_DUMMY_REL(rel)) {
    return nullptr;
  }
  Relation relation = table_open(entry->relid, NoLock);
  ScannedTable* table = nullptr;
  if (IsColumnar(relation) && !NeedsAccessMethod(rel)) {
    table = new (palloc(sizeof(ScannedTable))) ScannedTable{};
    table->root = root;
    table->rel = rel;
    table->id = entry->relid;
    pg::Entry([&] { DescribeLayout(relation, *table); });
    DescribeQuals(relation, *table);
    if (enable_seqscan && !enable_profile && IsLookupTable(*table)) table = nullptr;
  }
  table_close(relation, NoLock);
  return table;
}

List* DescribeLeaves(PlannerInfo* root, RelOptInfo* rel) {
  List* leaves = NIL;
  return IS_SIMPLE_REL(rel) && CollectLeaves(root, rel, &leaves) ? leaves : NIL;
}

List* TranslateForTable(const ScannedTable& table, List* expressions, const RelOptInfo* ancestor) {
  return reinterpret_cast<List*>(
      TranslateDownTo(table.root, table.rel->relid, AsNode(expressions), ancestor));
}

AttrNumber ColumnOfTable(const ScannedTable& table, Expr* expression) {
  expression = WithoutRelabel(expression);
  if (!IsA(expression, Var)) return InvalidAttrNumber;
  const Var* column = castNode(Var, expression);
  return std::cmp_equal(column->varno, table.rel->relid) ? column->varattno : InvalidAttrNumber;
}

}  // namespace columnar
