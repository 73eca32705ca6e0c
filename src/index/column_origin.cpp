#include "index/column_origin.h"

#include <cstring>

#include "index/indexed_column.h"
#include "pg/compat_search.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// Only NoteIndexOn holds objects with destructors; the rest call PostgreSQL freely under one guard.
class ColumnTracer {
 public:
  ColumnOrigin Trace(Expr* expression, List* queries) {
    pg::Call([&] { Expression(expression, NIL, queries); });
    if (indexes_disagree_) origin_.analysis.reset();
    return std::move(origin_);
  }

 private:
  void Expression(Expr* expression, List* keys, List* queries) {
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (expression == nullptr) return;
    expression = PeelJsonKeys(expression, keys);
    if (!IsA(expression, Var)) return;
    const Var* column = castNode(Var, expression);
    queries = list_copy_tail(queries, static_cast<int>(column->varlevelsup));
    if (column->varattno <= 0 || queries == NIL) return;

    const RangeTblEntry* entry = rt_fetch(column->varno, linitial_node(Query, queries)->rtable);
    if (entry->rtekind == RTE_RELATION) {
      Table(entry->relid, column->varattno, keys);
    } else if (entry->rtekind == RTE_SUBQUERY) {
      Output(entry->subquery, column->varattno, keys, queries);
    } else if (entry->rtekind == RTE_CTE && !entry->self_reference) {
      CteOutput(entry, column->varattno, keys, queries);
    } else if (List* aliased = pg::AliasedExpressions(entry)) {
      Expression(static_cast<Expr*>(list_nth(aliased, column->varattno - 1)), keys, queries);
    }
  }

  void CteOutput(const RangeTblEntry* entry, AttrNumber column, List* keys, List* queries) {
    queries = list_copy_tail(queries, static_cast<int>(entry->ctelevelsup));
    if (queries == NIL) return;
    ListCell* cell = nullptr;
    foreach (cell, linitial_node(Query, queries)->cteList) {
      const auto* cte = lfirst_node(CommonTableExpr, cell);
      if (std::strcmp(cte->ctename, entry->ctename) == 0) {
        Output(castNode(Query, cte->ctequery), column, keys, queries);
      }
    }
  }

  void Output(Query* query, AttrNumber column, List* keys, List* outer_queries) {
    check_stack_depth();
    List* queries = lcons(query, list_copy(outer_queries));
    if (query->setOperations != nullptr) {
      ListCell* cell = nullptr;
      foreach (cell, query->rtable) {
        const auto* branch = lfirst_node(RangeTblEntry, cell);
        if (branch->rtekind == RTE_SUBQUERY) Output(branch->subquery, column, keys, queries);
      }
      return;
    }
    List* outputs = query->commandType == CMD_SELECT ? query->targetList : query->returningList;
    if (const TargetEntry* output = get_tle_by_resno(outputs, column)) {
      Expression(output->expr, keys, queries);
    }
  }

  void Table(Oid oid, AttrNumber attribute, List* keys) {
    Relation table = relation_open(oid, AccessShareLock);
    origin_.may_be_remote |=
        table->rd_rel->relkind == RELKIND_FOREIGN_TABLE || table->rd_rel->relhassubclass;
    NoteIndexOn(table, MakeColumnPath(attribute, keys));
    relation_close(table, NoLock);
  }

  void NoteIndexOn(Relation table, const ColumnPath& path) {
    const std::vector<IndexedColumn> columns =
        IndexedColumnsOf(table, IndexState::kValid, AccessShareLock);
    const IndexedColumn* column = FindIndexedColumn(columns, path);
    if (column == nullptr || !column->spec.analysis) return;
    indexes_disagree_ |= origin_.analysis && origin_.analysis != column->spec.analysis;
    origin_.analysis = column->spec.analysis;
  }

  ColumnOrigin origin_;
  bool indexes_disagree_ = false;
};

}  // namespace

ColumnOrigin TraceColumn(Expr* expression, List* queries) {
  return ColumnTracer().Trace(expression, queries);
}

}  // namespace columnar
