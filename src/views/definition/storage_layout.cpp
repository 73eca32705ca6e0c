#include "views/definition/storage_layout.h"

#include "pg/nodes.h"
#include "views/definition/layout.h"
#include "views/definition/program.h"
#include "views/packs/pack_layout.h"

namespace columnar::views {
namespace {

bool HasColumns(Oid table, const List* columns) {
  HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
  if (row == nullptr) return false;
  const FormData_pg_class form = *reinterpret_cast<Form_pg_class>(GETSTRUCT(row));
  ReleaseSysCache(row);
  if (form.relkind != RELKIND_RELATION || form.relam != HEAP_TABLE_AM_OID ||
      form.relnatts != list_length(columns)) {
    return false;
  }
  AttrNumber number = 0;
  for (auto* column : Each<ColumnDef*>(columns)) {
    // A restore sets domains aside while it loads the states.
    const Oid type = get_atttype(table, ++number);
    const Oid wanted = column->typeName->typeOid;
    if (type != wanted && type != getBaseType(wanted)) return false;
  }
  return true;
}

List* ColumnsOfOneState(const ContinuousView& view) {
  List* columns = ListOf({makeColumnDef("kind", INT2OID, -1, InvalidOid)});
  TupleDesc type = view.program->result_type;
  for (int i = 0; i < type->natts; ++i) {
    const auto* column = TupleDescAttr(type, i);
    columns = lappend(columns, makeColumnDef(NameStr(column->attname), column->atttypid,
                                             column->atttypmod, column->attcollation));
  }
  return columns;
}

}  // namespace

List* StateColumns(const ContinuousView& view) {
  return list_concat(ColumnsOfOneState(view),
                     PackLayoutOf(view) != nullptr ? PackColumnDefinitions() : NIL);
}

List* MarkColumns(const ContinuousView& view) {
  List* columns = ListOf({makeColumnDef("kind", INT2OID, -1, InvalidOid),
                          makeColumnDef("time_from", INT8OID, -1, InvalidOid),
                          makeColumnDef("time_to", INT8OID, -1, InvalidOid),
                          makeColumnDef("note", TEXTOID, -1, InvalidOid)});
  for (const int key : Each<int>(view.program->mark_keys)) {
    // Not a domain, which might refuse the NULL that other marks have here.
    const Oid type = getBaseType(TypeOf(list_nth(view.layout.keys, key)));
    columns =
        lappend(columns, makeColumnDef(StateColumnName(view.layout, key), type, -1, InvalidOid));
  }
  return columns;
}

void CheckStorage(const ContinuousView& view) {
  if ((HasColumns(view.state, StateColumns(view)) ||
       HasColumns(view.state, ColumnsOfOneState(view))) &&
      HasColumns(view.marks, MarkColumns(view))) {
    return;
  }
  ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
          errmsg("the tables of continuous view \"%s\" do not match its query",
                 get_rel_name(view.view)),
          errhint("Drop the view and create it again."));
}

}  // namespace columnar::views
