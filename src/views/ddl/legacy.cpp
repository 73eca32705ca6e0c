#include "views/ddl/legacy.h"

#include "index/binding.h"
#include "pg/nodes.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/aggregates/sketch_states.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/identity.h"
#include "views/definition/added_aggregates.h"
#include "views/definition/layout.h"
#include "views/definition/program.h"
#include "views/read/state_cursor.h"
#include "views/upkeep/restore.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

[[noreturn]] void RefuseLegacy(const ContinuousView& view, const char* detail) {
  ereport(
      ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
      errmsg("continuous view \"%s\" could not keep its history", get_rel_name(view.view)),
      errdetail("%s", detail),
      errhint(
          "Create another view, or discard the history with keep_history = false or DROP VIEW."));
}

char* FromClauseText(const ContinuousView& view) {
  Query* query = Copy(view.query);
  query->targetList = query->groupClause = query->groupingSets = NIL;
  query->sortClause = query->distinctClause = NIL;
  query->havingQual = nullptr;
  return pg_get_querydef(query, false);
}

bool HaveSameRows(const ContinuousView& view, const ContinuousView& old) {
  if (view.sources.is_plain && old.sources.is_plain) {
    return view.sources.driver == old.sources.driver &&
           equal(view.query->jointree->quals, old.query->jointree->quals);
  }
  return strcmp(FromClauseText(view), FromClauseText(old)) == 0;
}

// A column of the old states, counting the keys and then the parts.
Expr* OldColumn(const ContinuousView& old, int index) {
  const auto* column = TupleDescAttr(old.program->result_type, index);
  return AsExpr(makeVar(1, old.layout.KeyColumn(index), column->atttypid, column->atttypmod,
                        column->attcollation, 0));
}

// Null unless it follows from the old keys in `usable`.
Expr* OverOldKeys(const Expr* key, const ContinuousView& old, const List* usable) {
  bool is_complete = true;
  Node* derived = ReplaceNodes(key, [&](Node* node) -> Expr* {
    if (list_member(usable, node)) return OldColumn(old, PositionOf(old.layout.keys, node));
    is_complete &= !IsA(node, Var) && !IsA(node, SubLink);
    return nullptr;
  });
  return is_complete ? AsExpr(derived) : nullptr;
}

// For each key and part, an expression over the old states; null where they have nothing.
List* SourcesForOtherQuery(const ContinuousView& view, const ContinuousView& old) {
  if (view.layout.groups != old.layout.groups || !HaveSameRows(view, old)) {
    RefuseLegacy(
        view, "The new query has another FROM or WHERE clause, or only one of the two aggregates.");
  }
  if (view.time_zone != old.time_zone && old.settings != SettingUse::kNone)
    RefuseLegacy(view, "It is of another time zone.");
  const List* groups = GroupKeysOf(view.layout, view.query);
  const List* bare = pull_var_clause(
      AsNode(ListOf({view.query->targetList, view.query->havingQual})), PVC_INCLUDE_AGGREGATES);
  List* sources = NIL;
  for (Expr* key : Each<Expr*>(view.layout.keys)) {
    // The argument of a DISTINCT aggregate may itself be unknown for some of the history.
    const bool is_group = list_member(groups, key);
    Expr* source =
        OverOldKeys(key, old, is_group ? GroupKeysOf(old.layout, old.query) : old.layout.keys);
    if (source == nullptr && (is_group || list_member(bare, key))) {
      RefuseLegacy(view,
                   "The new query has a key or a column that does not follow from the old ones.");
    }
    sources = lappend(sources, source);
  }
  for (Aggref* part : Each<Aggref*>(view.layout.parts)) {
    const int index = FindSourcePart(old, part);
    Expr* source = index < 0 ? nullptr : OldColumn(old, list_length(old.layout.keys) + index);
    if (source != nullptr && !equal(part, list_nth(old.layout.parts, index))) {
      source =
          AsExpr(ReplaceNodes(ConvertSketch(part, list_nth_node(Aggref, old.layout.parts, index)),
                              [&](Node* node) { return IsA(node, Aggref) ? source : nullptr; }));
    }
    sources = lappend(sources, source);
  }
  return sources;
}

List* PartsInOrderOfUse(const ContinuousView& view) {
  List* parts = ListOf({MakeRowCount()});
  AnyNode(view.layout.groups ? ListOf({view.query->targetList, view.query->havingQual}) : NIL,
          [&](Node* node) {
            if (IsA(node, Aggref))
              parts = list_concat(parts, SplitAggregate(castNode(Aggref, node)));
            return false;
          });
  return parts;
}

// A state that only its aggregate can read depends on the types of the arguments.
bool HoldsSameValues(const Aggref* part, const Aggref* old) {
  if (!IsPartialState(part) && !IsPartialState(old)) return true;
  return equal(part->aggargtypes, old->aggargtypes) &&
         equal(linitial(part->args), linitial(old->args));
}

List* SourcesForOtherTypes(const ContinuousView& view, const ContinuousView& old) {
  const List* parts = PartsInOrderOfUse(view);
  const List* old_parts = PartsInOrderOfUse(old);
  const int key_count = list_length(view.layout.keys);
  bool fits =
      key_count == list_length(old.layout.keys) && list_length(parts) == list_length(old_parts);
  List* sources = NIL;
  for (int i = 0; fits && i < key_count; ++i) sources = lappend(sources, OldColumn(old, i));
  for (Aggref* part : Each<Aggref*>(fits ? view.layout.parts : NIL)) {
    const auto* old_part = list_nth_node(Aggref, old_parts, PositionOf(parts, part));
    fits &= HoldsSameValues(part, old_part);
    sources = lappend(sources, OldColumn(old, key_count + PositionOf(old.layout.parts, old_part)));
  }
  if (!fits) RefuseLegacy(view, "One of its aggregates is stored in another way for the new type.");
  return sources;
}

ProjectionInfo* PrepareConversion(const ContinuousView& view, const Legacy& legacy) {
  const List* sources = legacy.has_same_text ? SourcesForOtherTypes(view, *legacy.old)
                                             : SourcesForOtherQuery(view, *legacy.old);
  List* values = NIL;
  for (Node* source : Each<Node*>(sources)) {
    const auto* column = TupleDescAttr(view.program->result_type, list_length(values));
    Node* value =
        source == nullptr
            ? AsNode(makeNullConst(column->atttypid, column->atttypmod, column->attcollation))
            : coerce_to_target_type(nullptr, source, TypeOf(source), column->atttypid,
                                    column->atttypmod, COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST,
                                    -1);
    if (value == nullptr) RefuseLegacy(view, "It cannot be converted to the new types.");
    values = lappend(values, expression_planner(AsExpr(value)));
  }
  return ExecBuildProjectionInfo(
      MakeTargetList(values), CreateStandaloneExprContext(),
      MakeSingleTupleTableSlot(view.program->result_type, &TTSOpsVirtual), nullptr, nullptr);
}

bool HasSameTimeKey(const ContinuousView& view, const Legacy& legacy) {
  const StateLayout& old = legacy.old->layout;
  if (view.layout.time_key < 0 || old.time_key < 0) return view.layout.time_key == old.time_key;
  return legacy.has_same_text || (view.sources.driver == legacy.old->sources.driver &&
                                  equal(list_nth(view.layout.keys, view.layout.time_key),
                                        list_nth(old.keys, old.time_key)));
}

void TakeOverStates(StateWriter* writer, const Legacy& legacy) {
  const ContinuousView& view = *writer->view;
  const SavedIdentity saved = BecomeOwner(view);
  ProjectionInfo* conversion = PrepareConversion(view, legacy);
  ExprContext* context = conversion->pi_exprContext;
  TupleTableSlot* old = MakeSingleTupleTableSlot(legacy.state_type, &TTSOpsMinimalTuple);
  context->ecxt_scantuple = old;
  const bool takes_live = TakesLiveStates(view, legacy);
  const TimeSpan frozen = TimeSpan::Before(legacy.marks.frozen);
  while (tuplestore_gettupleslot(legacy.states, true, false, old)) {
    CHECK_FOR_INTERRUPTS();
    ResetExprContext(context);
    MemoryContext outer = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
    slot_getallattrs(old);
    auto kind = static_cast<StateKind>(DatumGetInt16(old->tts_values[0]));
    if (kind == StateKind::kReserve && !takes_live) kind = StateKind::kHistory;
    const bool is_late =
        frozen.Contains(TimeOfState(*legacy.old, old->tts_values + 1, old->tts_isnull + 1)) &&
        HasSameTimeKey(view, legacy);
    if (kind == StateKind::kLive ? takes_live || is_late : view.options.keep_history) {
      const TupleTableSlot* state = ExecProject(conversion);
      writer->Append(kind, state->tts_values, state->tts_isnull);
    }
    MemoryContextSwitchTo(outer);
  }
  RestoreIdentity(saved);
}

}  // namespace

Legacy* CollectLegacy(const ContinuousView& view, bool has_same_text) {
  if (!SettleRestore(view)) RefuseLegacy(view, "It is being restored.");
  auto* legacy = PallocCopy(Legacy{});
  legacy->old = &view;
  legacy->has_same_text = has_same_text;
  legacy->has_version_1_words =
      HasVersion1Words(StoredQueryOf(view.definition), view.options.format == 1);
  legacy->has_keepers = KeepersOf(view) != NIL;
  PushLatestSnapshot(view);
  legacy->marks = ReadMarks(view, GetActiveSnapshot());
  legacy->last_change = FindLastChange(view);
  legacy->departures = MarksOfKind(view, MarkKind::kDeparted);
  legacy->states = tuplestore_begin_heap(false, false, work_mem);
  const TimeSpan frozen = FrozenSpan(view, legacy->marks, GetActiveSnapshot());
  ForEachState(view, TimeSpan::All(), [&](Relation table, const StateCursor& state) {
    const bool is_live = state.kind == StateKind::kLive;
    const bool is_late = frozen.Contains(state.time);
    if (is_late ? !is_live || state.RowCount() <= 0 || !legacy->has_keepers
                : is_live && !view.inserts_only)
      return;
    (is_live && !is_late ? legacy->has_live : legacy->has_history) = true;
    if (legacy->state_type == nullptr)
      legacy->state_type = CreateTupleDescCopy(RelationGetDescr(table));
    PutFlatRow(legacy->states, legacy->state_type, state.slot->tts_values, state.slot->tts_isnull);
  });
  PopActiveSnapshot();
  return legacy;
}

bool TakesLiveStates(const ContinuousView& view, const Legacy& legacy) {
  return view.inserts_only && legacy.old->inserts_only && !legacy.marks.is_unbuilt;
}

bool TakesStates(const ContinuousView& view, const Legacy& legacy) {
  return (legacy.has_history && view.options.keep_history) ||
         (legacy.has_live && TakesLiveStates(view, legacy));
}

void CheckMeaningStays(const ContinuousView& view, const ContinuousView& old, TupleDesc old_columns,
                       const ContinuousView& outer) {
  bool is_same = HaveSameRows(view, old) && view.layout.groups == old.layout.groups &&
                 equal(WithoutGuards(view.query->havingQual), WithoutGuards(old.query->havingQual));
  for (const int column : Each<int>(outer.sources.driver_columns)) {
    const AttrNumber now =
        get_attnum(view.view, NameStr(TupleDescAttr(old_columns, column - 1)->attname));
    // A column that is missing has an error of its own.
    is_same =
        is_same &&
        (now == InvalidAttrNumber ||
         equal(
             WithoutGuards(get_tle_by_resno(view.query->targetList, now)->expr),
             WithoutGuards(
                 get_tle_by_resno(old.query->targetList, static_cast<AttrNumber>(column))->expr)));
  }
  if (!is_same)
    RefuseLegacy(
        outer,
        psprintf("The rows or the columns of \"%s\" that it counts would mean something else.",
                 get_rel_name(view.view)));
}

void TakeOverLegacy(const ContinuousView& view, const Legacy& legacy) {
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  LastChange last = legacy.last_change;
  // Older snapshots will not see the states that it is built with, and cannot compute them.
  if (view.inserts_only && !TakesLiveStates(view, legacy)) last.Note(GetCurrentTransactionId());
  if (TransactionIdIsNormal(last.newest)) writer.MarkCopied(last);
  // For the older snapshots that saw just these states.
  writer.options |= TABLE_INSERT_FROZEN;
  writer.PackIfMany(tuplestore_tuple_count(legacy.states), false);
  if (TakesStates(view, legacy)) TakeOverStates(&writer, legacy);
  tuplestore_end(legacy.states);
  if (HasSameTimeKey(view, legacy)) {
    if (legacy.marks.frozen != kNoTime)
      writer.Mark(MarkKind::kHorizon, {kNoTime, legacy.marks.frozen});
    if (legacy.marks.horizon != kNoTime)
      writer.Mark(MarkKind::kHidden, {kNoTime, legacy.marks.horizon});
  } else if (legacy.has_keepers && legacy.marks.frozen != kNoTime) {
    RefuseLegacy(view,
                 "The views on it have taken over buckets of another time than the new query's.");
  }
  for (auto* mark : Each<StoredMark*>(view.options.keep_history ? legacy.departures : NIL)) {
    writer.Mark(MarkKind::kDeparted, HasSameTimeKey(view, legacy) ? mark->span : TimeSpan::All(),
                mark->note);
  }
  writer.Close();
  CommandCounterIncrement();
}

}  // namespace columnar::views
