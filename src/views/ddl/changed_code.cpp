#include "views/ddl/changed_code.h"

#include <cctype>
#include <cstring>

#include "functions/type_members.h"
#include "pg/nodes.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/aggregates/sketch_states.h"
#include "views/catalog/trigger_catalog.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/row_rights.h"
#include "views/definition/definition.h"
#include "views/upkeep/history.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

bool SpellsName(const char* body, const char* name) {
  const auto is_in_word = [](unsigned char byte) { return std::isalnum(byte) || byte == '_'; };
  for (const char* at = body; (at = strcasestr(at, name)) != nullptr; ++at) {
    if ((at == body || !is_in_word(at[-1])) && !is_in_word(at[strlen(name)])) return true;
  }
  return false;
}

// A body that is a string has no dependencies, but it has to spell the name.
List* FunctionsThatMayCall(Oid callee) {
  List* callers = DependentsOf(ProcedureRelationId, callee, ProcedureRelationId);
  const char* name = get_func_name(callee);
  ScanKeyData key;
  ScanKeyInit(&key, Anum_pg_proc_oid, BTGreaterEqualStrategyNumber, F_OIDGE,
              ObjectIdGetDatum(FirstNormalObjectId));
  Relation catalog = table_open(ProcedureRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, ProcedureOidIndexId, true, nullptr, 1, &key);
  while (HeapTuple row = systable_getnext(scan)) {
    CHECK_FOR_INTERRUPTS();
    const auto* form = reinterpret_cast<Form_pg_proc>(GETSTRUCT(row));
    if (form->prolang == ClanguageId || form->prolang == INTERNALlanguageId) continue;
    bool is_null = false;
    char* body = TextDatumGetCString(
        heap_getattr(row, Anum_pg_proc_prosrc, RelationGetDescr(catalog), &is_null));
    if (SpellsName(body, name)) callers = lappend_oid(callers, form->oid);
    pfree(body);
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return callers;
}

List* WithCallers(Oid function) {
  List* functions = lappend_oid(NIL, function);
  for (const Oid callee : Each<Oid>(functions)) {
    functions = list_concat_unique_oid(functions, FunctionsThatMayCall(callee));
  }
  return functions;
}

void Recompute(const ContinuousView& view) {
  if (view.inserts_only) return;
  // No writer may go on with the old meaning, and commit after the repair.
  LockRelationOid(view.state, ShareLock);
  MarkWholeView(view, Barrier::kPlain);
  // So that cached plans match it again.
  CacheInvalidateRelcacheByRelid(view.state);
}

// Aggregates such as last() store a value in its type's binary form, which has labels and fields.
// A distinct sketch hashes the fields, but not the labels.
bool EncodesValuesOf(const ContinuousView& view, Oid type) {
  for (auto* part : Each<Aggref*>(view.layout.parts)) {
    if (!IsPartialState(part) || (OidIsValid(TypeInDistinctSketch(part)) && type_is_enum(type)))
      continue;
    const bool has_type = AnyNode(part->args, [&](Node* node) {
      return IsA(node, Var) && list_member_oid(TypesWithin(TypeOf(node)), type);
    });
    if (has_type) return true;
    for (const Oid argument : Each<Oid>(part->aggargtypes)) {
      if (list_member_oid(TypesWithin(argument), type)) return true;
    }
  }
  return false;
}

void RecomputeEncodedValues(const ContinuousView& view, Oid type) {
  Recompute(view);
  if (!view.inserts_only && !HasHistory(view)) return;
  ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
          errmsg("cannot change type %s, of which continuous view %s has values that it cannot "
                 "compute again",
                 format_type_be(type), QualifiedName(view.view)),
          errhint("Discard the view's history with columnar.delete_history, or drop the view."));
}

bool ReadsValuesOf(const ContinuousView& view, Oid type) {
  for (const Oid source : Each<Oid>(AllSources(view))) {
    for (const int column : Each<int>(ColumnsUsed(view.query, source))) {
      if (list_member_oid(TypesWithin(get_atttype(source, static_cast<AttrNumber>(column))), type))
        return true;
    }
  }
  return false;
}

// `type` is that whose binary form has changed, if any. A name also gets into a state as text.
void AfterChangingType(Oid type) {
  // Tables often gain columns, which must not make unrelated views stale.
  const Oid relation = get_typ_typrelid(type);
  const bool is_of_table =
      OidIsValid(relation) && get_rel_relkind(relation) != RELKIND_COMPOSITE_TYPE;
  for (const Oid state : Each<Oid>(AllViewStates())) {
    const ContinuousView* view = FindViewByState(state);
    if (view == nullptr) continue;
    if (EncodesValuesOf(*view, type)) {
      RecomputeEncodedValues(*view, type);
    } else if ((OidIsValid(relation) && ReadsValuesOf(*view, type)) ||
               (!is_of_table && (view->settings == SettingUse::kFormats ||
                                 DependenceOf(view->query).runs_user_code))) {
      Recompute(*view);
    }
  }
}

void AfterChangingTextSearch() {
  for (const Oid state : Each<Oid>(AllViewStates())) {
    const ContinuousView* view = FindViewByState(state);
    if (view == nullptr) continue;
    const Dependence dependence = DependenceOf(view->query);
    if (dependence.uses_text_search || dependence.runs_user_code) Recompute(*view);
  }
}

bool RenamesField(const RenameStmt& statement) {
  if (statement.renameType != OBJECT_COLUMN) return statement.renameType == OBJECT_ATTRIBUTE;
  const Oid root = RangeVarGetRelid(statement.relation, NoLock, true);
  for (const Oid relation :
       Each<Oid>(OidIsValid(root) ? find_all_inheritors(root, NoLock, nullptr) : NIL)) {
    if (IsRowTypeUsed(relation)) return true;
  }
  return false;
}

// The function that a statement alters, renames or moves, if any.
Oid FunctionAlteredBy(Node* statement) {
  const auto find = [](ObjectType type, void* name) {
    return type == OBJECT_FUNCTION || type == OBJECT_ROUTINE || type == OBJECT_PROCEDURE
               ? LookupFuncWithArgs(type, castNode(ObjectWithArgs, name), true)
               : InvalidOid;
  };
  if (IsA(statement, AlterFunctionStmt)) {
    const auto* alter = castNode(AlterFunctionStmt, statement);
    return find(alter->objtype, alter->func);
  }
  if (IsA(statement, RenameStmt)) {
    const auto* rename = castNode(RenameStmt, statement);
    return find(rename->renameType, rename->object);
  }
  if (!IsA(statement, AlterObjectSchemaStmt)) return InvalidOid;
  const auto* move = castNode(AlterObjectSchemaStmt, statement);
  return find(move->objectType, move->object);
}

}  // namespace

void AfterChangingFunction(Oid function) {
  if (get_func_name(function) == nullptr) return;
  List* affected = NIL;
  for (auto* marker : Each<Marker*>(AllMarkers())) {
    const Dependence dependence = DependenceOf(StoredQueryOf(marker->definition));
    if (dependence.obstacle != nullptr && list_member_oid(dependence.functions, function)) {
      ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
              errmsg("function %s must stay immutable", format_procedure(function)),
              errdetail("Continuous view %s calls it.", QualifiedName(marker->view)));
    }
    if (affected == NIL && dependence.functions != NIL) affected = WithCallers(function);
    if (list_length(list_difference_oid(dependence.functions, affected)) ==
        list_length(dependence.functions))
      continue;
    if (const ContinuousView* view = FindViewByState(marker->state)) Recompute(*view);
  }
}

void RunAndNoteChangedCode(const pg::UtilityCall& call) {
  Node* statement = call.statement();
  if (const Oid function = FunctionAlteredBy(statement)) {
    call.Run();
    CommandCounterIncrement();
    return AfterChangingFunction(function);
  }
  call.Run();
  if (IsA(statement, AlterEnumStmt) && castNode(AlterEnumStmt, statement)->oldVal != nullptr) {
    AfterChangingType(typenameTypeId(
        nullptr, makeTypeNameFromNameList(castNode(AlterEnumStmt, statement)->typeName)));
  } else if (IsA(statement, RenameStmt) && RenamesField(*castNode(RenameStmt, statement))) {
    AfterChangingType(InvalidOid);
  } else if (IsA(statement, AlterTSConfigurationStmt) || IsA(statement, AlterTSDictionaryStmt)) {
    AfterChangingTextSearch();
  }
}

void AfterChangingFields(Oid relation) {
  if (IsRowTypeUsed(relation)) AfterChangingType(get_rel_type_id(relation));
}

}  // namespace columnar::views
