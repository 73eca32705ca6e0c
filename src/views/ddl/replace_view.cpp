#include "views/ddl/replace_view.h"

#include "pg/nodes.h"
#include "views/catalog/listing.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/identity.h"
#include "views/ddl/create_storage.h"
#include "views/ddl/create_view.h"
#include "views/ddl/legacy.h"
#include "views/ddl/triggers.h"
#include "views/definition/definition.h"
#include "views/upkeep/repair.h"
#include "views/write/pending.h"

namespace columnar::views {
namespace {

struct TakenApart {
  Oid view;
  Legacy* legacy;
  char* definition;
  const char* target;
};

void DropObject(Oid catalog, Oid object, int column = 0) {
  const ObjectAddress address = {catalog, object, column};
  performDeletion(&address, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
  CommandCounterIncrement();
}

// A query with the view's columns, which depends on nothing.
void StoreEmptyQuery(Oid view) {
  Relation relation = relation_open(view, NoLock);
  CheckTableNotInUse(relation, "CREATE OR REPLACE VIEW");
  Query* query = makeNode(Query);
  query->commandType = CMD_SELECT;
  query->canSetTag = true;
  query->jointree = makeFromExpr(NIL, nullptr);
  for (int i = 0; i < RelationGetNumberOfAttributes(relation); ++i) {
    const auto* column = TupleDescAttr(RelationGetDescr(relation), i);
    AddOutput(query, makeNullConst(column->atttypid, column->atttypmod, column->attcollation),
              NameStr(column->attname));
  }
  relation_close(relation, NoLock);
  StoreViewQuery(view, query, true);
  CommandCounterIncrement();
}

TakenApart* CollectView(const Marker& marker, bool has_same_text) {
  LockFollowedTables(marker);
  ApplyPending();
  LockForUpkeep(*FindView(marker.view), true);
  const ContinuousView& view = *FindView(marker.view);
  const SavedIdentity saved = Become(GetUserId());
  PinFormats();
  char* definition = DefinitionText(view);
  RestoreIdentity(saved);
  return PallocCopy(TakenApart{view.view, CollectLegacy(view, has_same_text), definition,
                               OidIsValid(view.target) ? QualifiedName(view.target) : nullptr});
}

// Puts the view at the end, and then those on it.
List* CollectViews(List* collected, Oid relation, bool has_same_text) {
  check_stack_depth();
  LockRelationOid(relation, AccessExclusiveLock);
  const Marker* marker = FindMarker(relation);
  if (marker == nullptr) return collected;
  TakenApart* taken = nullptr;
  for (auto* known : Each<TakenApart*>(collected)) {
    if (known->view == relation) taken = known;
  }
  if (taken == nullptr) taken = CollectView(*marker, has_same_text);
  collected = lappend(list_delete_ptr(collected, taken), taken);
  for (auto* outer : Each<ContinuousView*>(ViewsOnView(*taken->legacy->old)))
    collected = CollectViews(collected, outer->view, true);
  return collected;
}

// The outer views first, since their queries depend on the inner ones.
void TakeApart(const List* collected) {
  for (int i = list_length(collected) - 1; i >= 0; --i) {
    const Marker& marker = *FindMarker(static_cast<TakenApart*>(list_nth(collected, i))->view);
    DisarmView(marker);
    DropObject(TriggerRelationId, marker.trigger);
    StoreEmptyQuery(marker.view);
    for (const Oid relation : {marker.definition, marker.state, marker.marks})
      DropObject(RelationRelationId, relation);
  }
}

// Other objects have the numbers and types of its columns in them.
bool HasDependents(Oid view) {
  const Oid own_rule = get_rewrite_oid(view, ViewSelectRuleName, false);
  if (list_difference_oid(DependentsOf(RelationRelationId, view, RewriteRelationId),
                          lappend_oid(NIL, own_rule)) != NIL)
    return true;
  for (const Oid catalog : {ProcedureRelationId, PolicyRelationId, TriggerRelationId}) {
    if (DependentsOf(RelationRelationId, view, catalog) != NIL) return true;
  }
  return IsRowTypeUsed(view);
}

void CheckNoDependents(Oid view) {
  if (!HasDependents(view)) return;
  ereport(
      ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
      errmsg(
          "cannot change the columns of continuous view \"%s\" because other objects depend on it",
          get_rel_name(view)),
      errhint("Drop those objects first, and create them again afterwards."));
}

TupleDesc ColumnsOf(Oid view) {
  Relation relation = relation_open(view, NoLock);
  TupleDesc type = CreateTupleDescCopy(RelationGetDescr(relation));
  relation_close(relation, NoLock);
  return type;
}

bool HaveSameType(const FormData_pg_attribute& one, const FormData_pg_attribute& other) {
  return one.atttypid == other.atttypid && one.atttypmod == other.atttypmod &&
         one.attcollation == other.attcollation;
}

// PostgreSQL only ever adds columns to a view, at its end.
void RemoveColumnsAfter(Oid view, int kept, int count) {
  CheckNoDependents(view);
  Relation attributes = table_open(AttributeRelationId, RowExclusiveLock);
  for (int column = count; column > kept; --column) {
    DropObject(RelationRelationId, view, column);
    HeapTuple row = SearchSysCacheCopy2(ATTNUM, ObjectIdGetDatum(view), Int16GetDatum(column));
    CatalogTupleDelete(attributes, &row->t_self);
    Relation classes = table_open(RelationRelationId, RowExclusiveLock);
    row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(view));
    reinterpret_cast<Form_pg_class>(GETSTRUCT(row))->relnatts = static_cast<int16>(column - 1);
    CatalogTupleUpdate(classes, &row->t_self, row);
    table_close(classes, RowExclusiveLock);
    CommandCounterIncrement();
  }
  table_close(attributes, RowExclusiveLock);
}

Query* AnalyzeSelect(const Node* select, const char* text) {
  RawStmt* raw = makeNode(RawStmt);
  raw->stmt = Copy(select);
  return parse_analyze_fixedparams(raw, text, nullptr, 0, nullptr);
}

void RemoveColumnsThatDiffer(Oid view, const ViewStmt& statement, const char* text) {
  TupleDesc old = ColumnsOf(view);
  TupleDesc wanted = ExecCleanTypeFromTL(AnalyzeSelect(statement.query, text)->targetList);
  int same = 0;
  for (; same < std::min(old->natts, wanted->natts); ++same) {
    const char* name = same < list_length(statement.aliases)
                           ? strVal(list_nth(statement.aliases, same))
                           : NameStr(TupleDescAttr(wanted, same)->attname);
    if (namestrcmp(&TupleDescAttr(old, same)->attname, name) != 0 ||
        !HaveSameType(*TupleDescAttr(old, same), *TupleDescAttr(wanted, same)))
      break;
  }
  if (same < old->natts) RemoveColumnsAfter(view, same, old->natts);
}

void Remake(const TakenApart& taken) {
  const ContinuousView& old = *taken.legacy->old;
  const SavedIdentity saved = Become(old.owner);
  PinFormats();
  Query* query =
      AnalyzeSelect(linitial_node(RawStmt, raw_parser(taken.definition, RAW_PARSE_DEFAULT))->stmt,
                    taken.definition);
  TupleDesc columns = ColumnsOf(taken.view);
  TupleDesc wanted = ExecCleanTypeFromTL(query->targetList);
  for (int i = 0; taken.target == nullptr && i < columns->natts; ++i) {
    list_nth_node(TargetEntry, query->targetList, i)->resname =
        NameStr(TupleDescAttr(columns, i)->attname);
    if (HaveSameType(*TupleDescAttr(columns, i), *TupleDescAttr(wanted, i))) continue;
    CheckNoDependents(taken.view);
    RetypeColumn(taken.view, static_cast<AttrNumber>(i + 1), *TupleDescAttr(wanted, i));
  }
  ViewOptions options = old.options;
  options.target = taken.target;
  options.time_key = old.layout.time_key;
  MakeContinuous(
      {.view = taken.view, .definition = query, .options = options, .legacy = taken.legacy});
  RestoreIdentity(saved);
}

bool IsWidening(Oid table, AttrNumber column, const ColumnDef& wanted) {
  const Expr* old = MakeTableColumn(table, column);
  const Oid from = TypeOf(old);
  const int32 from_modifier = exprTypmod(AsNode(old));
  Oid to = InvalidOid;
  int32 to_modifier = -1;
  typenameTypeIdAndMod(nullptr, wanted.typeName, &to, &to_modifier);
  if (wanted.raw_default != nullptr || wanted.collClause != nullptr) return false;
  if (from != to) {
    const char category = TypeCategory(from);
    const bool keeps_values =
        category == TYPCATEGORY_NUMERIC || (to == TEXTOID && from == VARCHAROID);
    return keeps_values && category == TypeCategory(to) && (to_modifier < 0 || to == NUMERICOID) &&
           can_coerce_type(1, &from, &to, COERCION_IMPLICIT);
  }
  constexpr int kScaleBits = 0x7ff;
  const bool keeps_scale = to != NUMERICOID || ((to_modifier - VARHDRSZ) & kScaleBits) >=
                                                   ((from_modifier - VARHDRSZ) & kScaleBits);
  return to_modifier < 0 || (from_modifier >= 0 && to_modifier >= from_modifier && keeps_scale);
}

}  // namespace

void ReplaceContinuousView(const pg::UtilityCall& call, ViewStmt* statement, Oid view,
                           ViewOptions options, bool has_time_zone) {
  if (!pg::CurrentUserOwnsRelation(view)) pg::RelationNotOwned(view);
  List* collected = CollectViews(NIL, view, false);
  if (collected == NIL) return CreateView(call);  // it was dropped meanwhile
  Legacy* legacy = static_cast<TakenApart*>(linitial(collected))->legacy;
  if (options.target != nullptr || OidIsValid(legacy->old->target)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot replace continuous view \"%s\" with or by one that has a target",
                   get_rel_name(view)),
            errhint("Drop it, and create it again with populate = false."));
  }
  if (!has_time_zone) options.time_zone = legacy->old->options.time_zone;
  TupleDesc old_columns = ColumnsOf(view);
  TakeApart(collected);
  RemoveColumnsThatDiffer(view, *statement, call.text);
  pg::RunInstead(call, statement);
  MakeContinuous(
      {.view = view, .definition = StoredQueryOf(view), .options = options, .legacy = legacy});
  // Each view is followed by those on it.
  const ContinuousView* outer = nullptr;
  for (auto* taken : Each<TakenApart*>(list_copy_tail(collected, 1))) {
    if (taken->legacy->old->sources.driver == view) outer = taken->legacy->old;
    if (taken->legacy->has_history)
      CheckMeaningStays(*FindView(view), *legacy->old, old_columns, *outer);
  }
  RemakeViews(list_copy_tail(collected, 1));
}

List* TakeApartViewsOfWidenedColumns(const AlterTableStmt& statement, Oid table) {
  if (!pg::CurrentUserOwnsRelation(table)) return NIL;
  List* widened = NIL;
  List* changed = NIL;
  for (auto* command : Each<AlterTableCmd*>(statement.cmds)) {
    const bool retypes = command->subtype == AT_AlterColumnType;
    const AttrNumber column =
        retypes || command->subtype == AT_DropColumn ? get_attnum(table, command->name) : 0;
    if (column <= 0) continue;
    List*& columns = retypes && IsWidening(table, column, *castNode(ColumnDef, command->def))
                         ? widened
                         : changed;
    columns = lappend_int(columns, column);
  }
  List* collected = NIL;
  for (auto* marker : Each<Marker*>(widened != NIL ? AllMarkers() : NIL)) {
    const List* used = ColumnsUsed(StoredQueryOf(marker->definition), table);
    // A view that stays in place makes PostgreSQL refuse any other change.
    if (list_intersection_int(used, widened) != NIL &&
        list_intersection_int(used, changed) == NIL) {
      collected = CollectViews(collected, marker->view, true);
    }
  }
  TakeApart(collected);
  return collected;
}

void RemakeViews(const List* taken_apart) {
  if (taken_apart != NIL) CommandCounterIncrement();
  for (auto* taken : Each<TakenApart*>(taken_apart)) Remake(*taken);
}

}  // namespace columnar::views
