#include "views/upkeep/history.h"

#include "base/assertion.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/definition/layout.h"
#include "views/definition/origin.h"
#include "views/read/state_cursor.h"
#include "views/upkeep/maintenance.h"
#include "views/upkeep/repair.h"
#include "views/write/departures.h"

namespace columnar::views {
namespace {

// Over the view's columns, as range table entry 1.
Node* ParseCondition(const ContinuousView& view, const char* sql) {
  const List* parsed = raw_parser(sql, RAW_PARSE_PLPGSQL_EXPR);
  const auto* select = castNode(SelectStmt, linitial_node(RawStmt, parsed)->stmt);
  SelectStmt* bare = makeNode(SelectStmt);
  bare->targetList = select->targetList;
  bare->limitOption = select->limitOption;
  if (list_length(select->targetList) != 1 || !equal(bare, select)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("condition must be one expression"));
  }
  ParseState* state = make_parsestate(nullptr);
  Relation relation = relation_open(view.view, NoLock);
  addNSItemToQuery(
      state, addRangeTableEntryForRelation(state, relation, AccessShareLock, nullptr, false, true),
      true, true, true);
  Node* condition = transformWhereClause(state, linitial_node(ResTarget, select->targetList)->val,
                                         EXPR_KIND_WHERE, "WHERE");
  assign_expr_collations(state, condition);
  relation_close(relation, NoLock);
  return condition;
}

// The view's own column, over the state table.
Node* ColumnOverKeys(Var* column, replace_rte_variables_context* context) {
  const auto& view = *static_cast<const ContinuousView*>(context->callback_arg);
  const TargetEntry* output = get_tle_by_resno(view.query->targetList, column->varattno);
  Node* value = output == nullptr ? AsNode(column) : AsNode(output->expr);
  Node* over_keys = ReplaceNodes(value, [&](Node* node) -> Expr* {
    const int key = output == nullptr ? -1 : PositionOf(view.layout.keys, node);
    if (key >= 0) return MakeColumnLike(view.layout.KeyColumn(key), node);
    if (!IsA(node, Var) && !IsA(node, Aggref) && !IsA(node, GroupingFunc)) return nullptr;
    ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
            errmsg("history can only be chosen by what continuous view \"%s\" groups by",
                   get_rel_name(view.view)));
  });
  IncrementVarSublevelsUp(over_keys, static_cast<int>(column->varlevelsup), 0);
  return over_keys;
}

// The states that meet the condition, each followed by its kind and position.
Query* ChoosingQuery(const ContinuousView& view, const char* sql) {
  Query* query = SelectStates(view, false, ACL_NO_RIGHTS);
  AddOutput(query, MakeTableColumn(view.state, StateLayout::kKindColumn));
  AddOutput(query, makeVar(1, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0));
  Node* condition = ParseCondition(view, sql);
  query->hasSubLinks = checkExprHasSubLink(condition);
  query->jointree->quals = replace_rte_variables(
      condition, 1, 0, ColumnOverKeys, const_cast<ContinuousView*>(&view), &query->hasSubLinks);
  return query;
}

}  // namespace

void DeleteHistory(const ContinuousView& view) {
  COLUMNAR_ASSERT(HoldsUpkeepLock(view));
  PushUpkeepSnapshot(view);
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  ForEachState(view, TimeSpan::All(), [&](Relation table, const StateCursor& state) {
    if (state.kind != StateKind::kHistory && state.kind != StateKind::kReserve) return;
    writer.touched.Cover({state.time, state.time});
    DeleteStoredRow(table, state.position);
  });
  DeleteMarks(view, {MarkKind::kDeparted});
  writer.Close();
  PopActiveSnapshot();
  CommandCounterIncrement();
}

COLUMNAR_SQL_FUNCTION(columnar_delete_history) {
  const ContinuousView& view = LockOwnView(PG_GETARG_OID(0), "delete_history()");
  if (!pg::CurrentUserOwnsRelation(view.view)) pg::RelationNotOwned(view.view);
  if (OidIsValid(view.target)) {
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
            errmsg("continuous view \"%s\" has no history", get_rel_name(view.view)),
            errhint("Delete from its target."));
  }
  Query* query = ChoosingQuery(view, text_to_cstring(PG_GETARG_TEXT_PP(1)));
  PushUpkeepSnapshot(view);
  const TimeSpan frozen =
      FrozenSpan(view, ReadMarks(view, GetActiveSnapshot()), GetActiveSnapshot());
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  const int kind_at = view.layout.ColumnCount() - 1;
  int64_t rows = 0;
  ComputedStates states = ComputeFromStates(view, query);
  states.Drain([&](Datum* values, bool*) {
    const auto kind = static_cast<StateKind>(DatumGetInt16(values[kind_at]));
    // What a DELETE from the table would take out is not history.
    if (kind != StateKind::kHistory && !view.inserts_only && !frozen.Contains(states.time)) return;
    if (kind != StateKind::kReserve) rows += DatumGetInt64(values[list_length(view.layout.keys)]);
    writer.touched.Cover({states.time, states.time});
    DeleteStoredRow(writer.states,
                    reinterpret_cast<ItemPointer>(DatumGetPointer(values[kind_at + 1])));
  });
  if (!writer.touched.IsEmpty()) FoldDepartures(view, true);
  writer.Close();
  PopActiveSnapshot();
  CommandCounterIncrement();
  for (auto* keeper : Each<ContinuousView*>(
           view.options.retention != nullptr || !frozen.IsEmpty() ? KeepersOf(view) : NIL)) {
    ereport(NOTICE,
            errmsg("continuous view \"%s\" has history of its own, which stays",
                   get_rel_name(keeper->view)),
            errhint("Call columnar.delete_history for it too."));
  }
  PG_RETURN_INT64(rows);
}

}  // namespace columnar::views
