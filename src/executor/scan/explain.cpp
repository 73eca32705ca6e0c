#include "executor/scan/explain.h"

#include <array>

#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {
namespace {

constexpr std::array<const char*, ScanCounters::kCounters> kCounterLabels = {
    "Rows Considered",
    "Rows Skipped by Zone Map",
    "Rows Skipped by Bloom Filter",
    "Rows Skipped by Inverted Index",
    "Rows Skipped by Limit",
    "Rows Deleted",
    "Rows Filtered",
    "Rows Kept",
    "Bytes Read"};

void ExplainUnlessEmpty(const char* label, List* items, ExplainState* explain) {
  if (items != NIL) ExplainPropertyList(label, items, explain);
}

void ExplainStrategy(const ScanPlan& plan, PlanState* node, List* ancestors,
                     ExplainState* explain) {
  List* context = set_deparse_context_plan(explain->deparse_cxt, node->plan, ancestors);
  const auto text_of = [&](List* list, int place) {
    return deparse_expression(AsNode(list_nth(list, place)), context, explain->verbose, false);
  };
  List* keys = NIL;
  for (int place = 0; place < list_length(plan.group_keys); ++place) {
    keys = lappend(keys, text_of(plan.group_keys, place));
  }
  ExplainUnlessEmpty("First Row Per", keys, explain);

  keys = NIL;
  for (int place = 0; place < list_length(plan.sort_keys); ++place) {
    keys = lappend(keys, SortKeyText(text_of(plan.sort_keys, place),
                                     list_nth_node(SortGroupClause, plan.sort_clauses, place)));
  }
  ExplainUnlessEmpty("Sort Key", keys, explain);

  keys = NIL;
  for (int place = plan.batch_quals; place < list_length(plan.quals); ++place) {
    keys = lappend(keys, text_of(plan.quals, place));
  }
  ExplainUnlessEmpty("Filtered Row by Row", keys, explain);
  ExplainNotes(castNode(CustomScan, node->plan), explain);
}

List* ColumnNames(TupleDesc table, const ScanCounters::Attributes& attributes) {
  List* names = NIL;
  for (int i = 0; i < table->natts; ++i) {
    const char* name = NameStr(TupleDescAttr(table, i)->attname);
    if (attributes[i]) names = lappend(names, pstrdup(quote_identifier(name)));
  }
  return names;
}

void ExplainCounters(const ScanExecution& scan, ExplainState* explain) {
  TupleDesc table = RelationGetDescr(scan.table());
  const ScanCounters counters = scan.Counters();
  const ScanCounters::Attributes read = counters.columns_read | counters.keys_read;
  if (read.any() || explain->format != EXPLAIN_FORMAT_TEXT) {
    ExplainPropertyList("Columns Read", ColumnNames(table, read), explain);
  }
  ExplainUnlessEmpty("Read by Key Only", ColumnNames(table, read & ~counters.columns_read),
                     explain);
  if (counters.used_index && read.none()) ExplainPropertyBool("Count On Index", true, explain);
  for (size_t i = 0; i < counters.values.size(); ++i) {
    ExplainPropertyUInteger(kCounterLabels[i], nullptr, counters.values[i], explain);
  }
}

}  // namespace

char* SortKeyText(const char* key, const SortGroupClause* clause) {
  bool descending = false;
  get_equality_op_for_ordering_op(clause->sortop, &descending);
  const char* nulls = clause->nulls_first ? " NULLS FIRST" : " NULLS LAST";
  return psprintf("%s%s%s", key, descending ? " DESC" : "",
                  clause->nulls_first == descending ? "" : nulls);
}

void ExplainScan(const ScanExecution& scan, PlanState* node, List* ancestors,
                 ExplainState* explain) {
  pg::Call([&] { ExplainStrategy(scan.plan(), node, ancestors, explain); });
  ExplainSearch(scan.table(), scan.plan().quals, explain);
  if (explain->analyze) pg::Call([&] { ExplainCounters(scan, explain); });
}

}  // namespace columnar
