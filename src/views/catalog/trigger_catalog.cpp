#include "views/catalog/trigger_catalog.h"

#include "pg/nodes.h"

namespace columnar::views {
namespace {

TriggerRow* DecodeTriggerRow(HeapTuple tuple, TupleDesc type) {
  const auto* form = reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple));
  auto* row = Allocate<TriggerRow>();
  *row = {form->oid,
          form->tgrelid,
          form->tgfoid,
          form->tgtype,
          form->tgisinternal,
          form->tgenabled,
          form->tgnargs,
          Allocate<char*>(form->tgnargs),
          nullptr};
  bool is_null = false;
  const char* next =
      VARDATA_ANY(DatumGetByteaPP(heap_getattr(tuple, Anum_pg_trigger_tgargs, type, &is_null)));
  for (int i = 0; i < row->argument_count; ++i) {
    row->arguments[i] = pstrdup(next);
    next += strlen(next) + 1;
  }
  const Datum condition = heap_getattr(tuple, Anum_pg_trigger_tgqual, type, &is_null);
  if (!is_null) row->condition = TextDatumGetCString(condition);
  return row;
}

template <typename Visit>
void ScanTriggers(Oid index, AttrNumber column, Oid value, LOCKMODE lock, Visit visit) {
  Relation catalog = table_open(TriggerRelationId, lock);
  ScanKeyData key;
  ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
  SysScanDesc scan = systable_beginscan(catalog, index, true, nullptr, 1, &key);
  while (HeapTuple tuple = systable_getnext(scan)) visit(catalog, tuple);
  systable_endscan(scan);
  table_close(catalog, lock);
}

void UpdateTrigger(Oid trigger, int count, int* columns, Datum* values) {
  ScanTriggers(TriggerOidIndexId, Anum_pg_trigger_oid, trigger, RowExclusiveLock,
               [&](Relation catalog, HeapTuple tuple) {
                 HeapTuple changed =
                     heap_modify_tuple_by_cols(tuple, RelationGetDescr(catalog), count, columns,
                                               values, Allocate<bool>(count));
                 CatalogTupleUpdate(catalog, &changed->t_self, changed);
                 CacheInvalidateRelcacheByRelid(
                     reinterpret_cast<Form_pg_trigger>(GETSTRUCT(changed))->tgrelid);
               });
  CommandCounterIncrement();
}

}  // namespace

TriggerRow* ReadTrigger(Oid trigger) {
  TriggerRow* row = nullptr;
  ScanTriggers(TriggerOidIndexId, Anum_pg_trigger_oid, trigger, AccessShareLock,
               [&](Relation catalog, HeapTuple tuple) {
                 row = DecodeTriggerRow(tuple, RelationGetDescr(catalog));
               });
  return row;
}

List* TriggersOn(Oid table, OwnFunction function) {
  List* rows = NIL;
  const Oid wanted = OidOf(function);
  ScanTriggers(TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid, table, AccessShareLock,
               [&](Relation catalog, HeapTuple tuple) {
                 if (reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple))->tgfoid != wanted) return;
                 rows = lappend(rows, DecodeTriggerRow(tuple, RelationGetDescr(catalog)));
               });
  return rows;
}

List* DependentsOf(Oid catalog, Oid object, Oid dependent_catalog) {
  ScanKeyData keys[2];
  ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
              ObjectIdGetDatum(catalog));
  ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
              ObjectIdGetDatum(object));
  Relation dependencies = table_open(DependRelationId, AccessShareLock);
  SysScanDesc scan =
      systable_beginscan(dependencies, DependReferenceIndexId, true, nullptr, 2, keys);
  List* dependents = NIL;
  while (HeapTuple tuple = systable_getnext(scan)) {
    const auto* dependency = reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple));
    if (!OidIsValid(dependent_catalog) || dependency->classid == dependent_catalog)
      dependents = lappend_oid(dependents, dependency->objid);
  }
  systable_endscan(scan);
  table_close(dependencies, AccessShareLock);
  return dependents;
}

List* TriggersDependingOn(Oid catalog, Oid object, OwnFunction function) {
  List* rows = NIL;
  for (const Oid trigger : Each<Oid>(DependentsOf(catalog, object, TriggerRelationId))) {
    TriggerRow* row = ReadTrigger(trigger);
    if (row != nullptr && row->function == OidOf(function)) rows = lappend(rows, row);
  }
  return rows;
}

bool IsRowTypeUsed(Oid relation) {
  const Oid type = get_rel_type_id(relation);
  if (!OidIsValid(type)) return false;
  // Its own array is one.
  return list_length(DependentsOf(TypeRelationId, type, InvalidOid)) > 1 ||
         DependentsOf(TypeRelationId, get_array_type(type), InvalidOid) != NIL;
}

void SetTriggerArguments(Oid trigger, const List* arguments) {
  StringInfoData bytes;
  initStringInfo(&bytes);
  for (auto* argument : Each<String*>(arguments)) {
    appendBinaryStringInfo(&bytes, argument->sval, static_cast<int>(strlen(argument->sval)) + 1);
  }
  int columns[] = {Anum_pg_trigger_tgnargs, Anum_pg_trigger_tgargs};
  Datum values[] = {Int16GetDatum(list_length(arguments)),
                    PointerGetDatum(cstring_to_text_with_len(bytes.data, bytes.len))};
  UpdateTrigger(trigger, 2, columns, values);
}

void SetTriggerFiresAlways(Oid trigger) {
  int column = Anum_pg_trigger_tgenabled;
  Datum value = CharGetDatum(TRIGGER_FIRES_ALWAYS);
  UpdateTrigger(trigger, 1, &column, &value);
}

Marker* DecodeMarker(const TriggerRow& trigger) {
  const void* condition = trigger.condition == nullptr ? nullptr : stringToNode(trigger.condition);
  const auto relation_at = [&](int index) {
    const void* argument = IsCallOf(condition, OwnFunction::kViewRelations)
                               ? list_nth(static_cast<const FuncExpr*>(condition)->args, index)
                               : nullptr;
    if (argument == nullptr || !IsA(argument, Const)) {
      ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
              errmsg("trigger does not describe a continuous view"),
              errhint("Use CREATE VIEW ... WITH (CONTINUOUS)."));
    }
    return DatumGetObjectId(static_cast<const Const*>(argument)->constvalue);
  };
  auto* marker = Allocate<Marker>();
  marker->view = relation_at(0);
  marker->definition = relation_at(1);
  marker->marks = relation_at(2);
  marker->state = trigger.table;
  marker->trigger = trigger.oid;
  marker->options = DecodeViewOptions(trigger.arguments, trigger.argument_count);
  return marker;
}

Marker* FindMarker(Oid relation) {
  for (auto* trigger : Each<TriggerRow*>(
           TriggersDependingOn(RelationRelationId, relation, OwnFunction::kContinuousView))) {
    Marker* marker = DecodeMarker(*trigger);
    if (relation == marker->view || relation == marker->definition || relation == marker->state ||
        relation == marker->marks) {
      return marker;
    }
  }
  return nullptr;
}

List* AllMarkers() {
  List* markers = NIL;
  for (auto* trigger : Each<TriggerRow*>(TriggersDependingOn(ProcedureRelationId,
                                                             OidOf(OwnFunction::kContinuousView),
                                                             OwnFunction::kContinuousView))) {
    markers = lappend(markers, DecodeMarker(*trigger));
  }
  return markers;
}

}  // namespace columnar::views
