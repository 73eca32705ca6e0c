#include "views/upkeep/history.h"

#include "base/assertion.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/definition/layout.h"
#include "views/definition/origin.h"
#include "views/definition/program.h"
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

// The view's own column, over a state's keys.
Node* ColumnOverKeys(Var* column, replace_rte_variables_context* context) {
  const auto& view = *static_cast<const ContinuousView*>(context->callback_arg);
  const TargetEntry* output = get_tle_by_resno(view.query->targetList, column->varattno);
  Node* value = output == nullptr ? AsNode(column) : AsNode(output->expr);
  Node* over_keys = ReplaceNodes(value, [&](Node* node) -> Expr* {
    const int key = output == nullptr ? -1 : PositionOf(view.layout.keys, node);
    if (key >= 0) return MakeColumnLike(1 + key, node);
    if (!IsA(node, Var) && !IsA(node, Aggref) && !IsA(node, GroupingFunc)) return nullptr;
    ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
            errmsg("history can only be chosen by what continuous view \"%s\" groups by",
                   get_rel_name(view.view)));
  });
  IncrementVarSublevelsUp(over_keys, static_cast<int>(column->varlevelsup), 0);
  return over_keys;
}

Node* ConditionOnKeys(const ContinuousView& view, const char* sql) {
  Node* condition = ParseCondition(view, sql);
  bool has_subqueries = checkExprHasSubLink(condition);
  return replace_rte_variables(condition, 1, 0, ColumnOverKeys, const_cast<ContinuousView*>(&view),
                               &has_subqueries);
}

// What a DELETE from the table would take out is not history.
bool IsHistory(const StateCursor& state, TimeSpan frozen) {
  return state.kind == StateKind::kHistory || state.view->inserts_only ||
         frozen.Contains(state.time);
}

// The states of history that meet the condition, in order. In place of its count, each has its
// number among all the states, from 1.
ComputedStates ChooseHistory(const ContinuousView& view, const Node* condition, TimeSpan frozen) {
  TupleDesc type = view.program->result_type;
  Tuplestorestate* states = tuplestore_begin_heap(false, false, work_mem);
  auto* values = Allocate<Datum>(type->natts);
  auto* nulls = Allocate<bool>(type->natts);
  const int keys = list_length(view.layout.keys);
  std::fill(nulls + keys + 1, nulls + type->natts, true);
  int64_t number = 0;
  ForEachState(view, TimeSpan::All(), [&](Relation, const StateCursor& state) {
    values[keys] = Int64GetDatum(++number);
    if (!IsHistory(state, frozen)) return;
    std::copy_n(state.values(), keys, values);
    std::copy_n(state.nulls(), keys, nulls);
    tuplestore_putvalues(states, type, values, nulls);
  });
  return FilterInOrderOfCount(view, states, condition);
}

}  // namespace

bool HasHistory(const ContinuousView& view) {
  bool found = false;
  PushLatestSnapshot(view);
  ForEachState(view, TimeSpan::All(), [&](Relation, const StateCursor& state) {
    found |= state.kind == StateKind::kHistory || state.kind == StateKind::kReserve;
  });
  PopActiveSnapshot();
  return found;
}

void DeleteHistory(const ContinuousView& view) {
  COLUMNAR_ASSERT(HoldsUpkeepLock(view));
  PushUpkeepSnapshot(view);
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  ForEachState(view, TimeSpan::All(), [&](Relation, const StateCursor& state) {
    if (state.kind != StateKind::kHistory && state.kind != StateKind::kReserve) return;
    writer.touched.Cover({state.time, state.time});
    state.Delete();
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
  const Node* condition = ConditionOnKeys(view, text_to_cstring(PG_GETARG_TEXT_PP(1)));
  PushUpkeepSnapshot(view);
  const TimeSpan frozen =
      FrozenSpan(view, ReadMarks(view, GetActiveSnapshot()), GetActiveSnapshot());
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  int64_t rows = 0;
  ComputedStates chosen = ChooseHistory(view, condition, frozen);
  const auto next_chosen = [&] {
    return chosen.Next() ? DatumGetInt64(chosen.slot->tts_values[list_length(view.layout.keys)])
                         : 0;
  };
  int64_t wanted = next_chosen();
  int64_t number = 0;
  ForEachState(view, TimeSpan::All(), [&](Relation, const StateCursor& state) {
    if (++number != wanted) return;
    if (state.kind != StateKind::kReserve) rows += state.RowCount();
    writer.touched.Cover({state.time, state.time});
    state.Delete();
    wanted = next_chosen();
  });
  chosen.Free();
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
