// columnar.capture_row(state, source, OLD.tableoid, NEW.tableoid, old columns..., new columns...)

#include "views/write/capture.h"

#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/own_functions.h"
#include "views/catalog/view_catalog.h"
#include "views/definition/definition.h"
#include "views/definition/joined_keys.h"
#include "views/definition/program.h"
#include "views/replication/first_copy.h"
#include "views/upkeep/restore.h"
#include "views/write/arrivals.h"
#include "views/write/pending.h"
#include "views/write/row_moves.h"

namespace columnar::views {
namespace {

struct CaptureArgument {
  enum : uint8_t { kState, kSource, kOldTable, kNewTable, kFirstColumn };
};

// More columns than this are passed as one record.
constexpr int kMostLooseColumns = (FUNC_MAX_ARGS - CaptureArgument::kFirstColumn) / 2;

List* CapturedColumns(const ContinuousView& view, Oid source) {
  return source == view.sources.driver ? view.sources.driver_columns
                                       : ColumnsUsed(view.query, source);
}

List* RowArguments(const List* columns, Oid source, Oid table, int row) {
  List* values = NIL;
  List* names = NIL;
  for (const int column : Each<int>(columns)) {
    char* name = get_attname(source, column, false);
    values = lappend(values, MakeTableColumn(table, get_attnum(table, name), row));
    names = lappend(names, makeString(name));
  }
  if (list_length(values) <= kMostLooseColumns) return values;
  RowExpr* record = makeNode(RowExpr);
  record->args = values;
  record->row_typeid = RECORDOID;
  record->row_format = COERCE_EXPLICIT_CALL;
  record->colnames = names;
  record->location = -1;
  return ListOf({record});
}

// One trigger's call, for the length of a statement.
struct CaptureSite {
  const ContinuousView* view;
  bool has_old;
  bool has_new;
  bool follows_rows;
  bool is_partition;
  bool must_fire;  // once, so that the trigger is called when the last row has come
  RowEvent event;
  JoinedKey joined_key;
  int joined_key_at;  // among the columns, or -1 if a change makes the whole view stale
  int column_count;
  int* positions;  // of each column in the program's row_type
  int16* lengths;
  bool* by_value;
  Datum* values;  // a row of that type
  bool* nulls;
};

[[noreturn]] void RefuseCapture() {
  ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
          errmsg("capture_row can only be called by a continuous view's own triggers"));
}

// Everybody who writes a table must be able to call this function. But no query can pass it a
// system column of OLD or NEW, which therefore proves which table's trigger is calling.
bool IsTriggerTable(const void* argument) {
  const auto* column = static_cast<const Var*>(argument);
  return IsA(argument, Var) && (column->varno == INNER_VAR || column->varno == OUTER_VAR) &&
         column->varattno == TableOidAttributeNumber;
}

void CheckCapturedTypes(const List* arguments, const List* columns, Oid source, int row_count) {
  List* values = NIL;
  for (auto* argument : Each<Node*>(list_copy_tail(arguments, CaptureArgument::kFirstColumn))) {
    if (list_length(columns) <= kMostLooseColumns) {
      values = lappend(values, argument);
    } else if (IsA(argument, RowExpr) &&
               list_length(castNode(RowExpr, argument)->args) == list_length(columns)) {
      values = list_concat(values, castNode(RowExpr, argument)->args);
    } else {
      RefuseCapture();
    }
  }
  if (list_length(values) != row_count * list_length(columns)) RefuseCapture();
  for (int i = 0; i < list_length(values); ++i) {
    const int column = list_nth_int(columns, i % list_length(columns));
    if (TypeOf(list_nth(values, i)) != get_atttype(source, column)) RefuseCapture();
  }
}

CaptureSite* OpenCaptureSite(FunctionCallInfo fcinfo) {
  const Node* call = fcinfo->flinfo->fn_expr;
  if (call == nullptr || !IsA(call, FuncExpr) || PG_NARGS() < CaptureArgument::kFirstColumn) {
    RefuseCapture();
  }
  const List* arguments = reinterpret_cast<const FuncExpr*>(call)->args;
  auto* site = Allocate<CaptureSite>();
  site->has_old = IsTriggerTable(list_nth(arguments, CaptureArgument::kOldTable));
  site->has_new = IsTriggerTable(list_nth(arguments, CaptureArgument::kNewTable));
  const Follower follower = {PG_GETARG_OID(CaptureArgument::kState),
                             PG_GETARG_OID(CaptureArgument::kSource)};
  const int table_at = site->has_new ? CaptureArgument::kNewTable : CaptureArgument::kOldTable;
  if ((!site->has_old && !site->has_new) || !IsFollowedBy(PG_GETARG_OID(table_at), follower)) {
    RefuseCapture();
  }
  site->view = FindViewByState(follower.state);
  if (site->view == nullptr) RefuseCapture();
  const List* columns = CapturedColumns(*site->view, follower.source);
  CheckCapturedTypes(arguments, columns, follower.source, site->has_old + site->has_new);

  site->follows_rows = FollowsRowsOf(*site->view, follower.source) &&
                       (site->view->inserts_only || !MayBeInTruncation(PG_GETARG_OID(table_at)));
  const std::optional<JoinedKey> key =
      follower.source != site->view->sources.driver && !MayBeInTruncation(PG_GETARG_OID(table_at))
          ? FindJoinedKey(*site->view, follower.source)
          : std::nullopt;
  site->joined_key_at = -1;
  for (int i = 0; key && i < list_length(columns); ++i) {
    if (list_nth_int(columns, i) != key->column) continue;
    site->joined_key = *key;
    site->joined_key_at = i;
  }
  site->is_partition = PG_GETARG_OID(table_at) != follower.source;
  site->event = site->has_old && site->has_new ? RowEvent::kUpdate : RowEvent::kPlain;
  if (!site->has_old && IsRestoringInto(*site->view, PG_GETARG_OID(table_at)))
    site->event = RowEvent::kRestore;
  site->must_fire = IsInFirstCopy();
  site->column_count = list_length(columns);
  site->positions = Allocate<int>(site->column_count);
  site->lengths = Allocate<int16>(site->column_count);
  site->by_value = Allocate<bool>(site->column_count);
  for (int i = 0; i < site->column_count; ++i) {
    site->positions[i] = list_nth_int(columns, i) - 1;
    get_typlenbyval(get_atttype(follower.source, list_nth_int(columns, i)), &site->lengths[i],
                    &site->by_value[i]);
  }
  const int width = site->view->program->row_type->natts;
  site->values = Allocate<Datum>(width);
  site->nulls = Allocate<bool>(width);
  std::fill_n(site->nulls, width, true);
  return site;
}

const NullableDatum* CapturedRow(FunctionCallInfo fcinfo, const CaptureSite& site, int index) {
  const NullableDatum* columns = &fcinfo->args[CaptureArgument::kFirstColumn];
  if (site.column_count <= kMostLooseColumns) return columns + index * site.column_count;
  HeapTupleHeader record = DatumGetHeapTupleHeader(columns[index].value);
  auto* row = Allocate<NullableDatum>(site.column_count);
  for (int i = 0; i < site.column_count; ++i) {
    row[i].value = GetAttributeByNum(record, i + 1, &row[i].isnull);
  }
  return row;
}

bool AreSameRows(const CaptureSite& site, const NullableDatum* left, const NullableDatum* right) {
  for (int i = 0; i < site.column_count; ++i) {
    if (left[i].isnull != right[i].isnull ||
        (!left[i].isnull &&
         !datum_image_eq(left[i].value, right[i].value, site.by_value[i], site.lengths[i]))) {
      return false;
    }
  }
  return true;
}

void CaptureRow(const CaptureSite& site, RowEvent event, bool is_deleted,
                const NullableDatum* row) {
  for (int i = 0; i < site.column_count; ++i) {
    site.values[site.positions[i]] = row[i].value;
    site.nulls[site.positions[i]] = row[i].isnull;
  }
  AddPendingRow(*site.view, event, is_deleted, site.values, site.nulls);
}

void CaptureStaleness(const CaptureSite& site, const NullableDatum* row) {
  if (row == nullptr) return;
  if (site.joined_key_at < 0) return AddPendingStaleness(*site.view);
  AddPendingStaleKey(*site.view, site.joined_key.mark_key, row[site.joined_key_at]);
  if (site.joined_key.with_null)
    AddPendingStaleKey(*site.view, site.joined_key.mark_key, {0, true});
}

bool ComesFromSamePartitionedTable(FunctionCallInfo fcinfo) {
  const Oid origin = OriginOfInsertedRow(fcinfo->flinfo->fn_mcxt);
  return OidIsValid(origin) && IsFollowedBy(origin, {PG_GETARG_OID(CaptureArgument::kState),
                                                     PG_GETARG_OID(CaptureArgument::kSource)});
}

}  // namespace

Node* CaptureCondition(const ContinuousView& view, Oid source, Oid table, int event) {
  const List* columns = CapturedColumns(view, source);
  List* arguments = ListOf({MakeValue(OIDOID, ObjectIdGetDatum(view.state)),
                            MakeValue(OIDOID, ObjectIdGetDatum(source))});
  List* values = NIL;
  for (const int row : {PRS2_OLD_VARNO, PRS2_NEW_VARNO}) {
    if (event == (row == PRS2_OLD_VARNO ? TRIGGER_TYPE_INSERT : TRIGGER_TYPE_DELETE)) {
      arguments = lappend(arguments, MakeValue(OIDOID, ObjectIdGetDatum(InvalidOid)));
      continue;
    }
    arguments =
        lappend(arguments, makeVar(row, TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0));
    values = list_concat(values, RowArguments(columns, source, table, row));
  }
  return AsNode(makeFuncExpr(OidOf(OwnFunction::kCaptureRow), BOOLOID,
                             list_concat(arguments, values), InvalidOid, InvalidOid,
                             COERCE_EXPLICIT_CALL));
}

COLUMNAR_SQL_FUNCTION(columnar_capture_row) {
  if (fcinfo->flinfo->fn_extra == nullptr) {
    MemoryContext outer = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
    fcinfo->flinfo->fn_extra = OpenCaptureSite(fcinfo);
    MemoryContextSwitchTo(outer);
  }
  CaptureSite& site = *static_cast<CaptureSite*>(fcinfo->flinfo->fn_extra);
  const NullableDatum* old_row = site.has_old ? CapturedRow(fcinfo, site, 0) : nullptr;
  const NullableDatum* new_row = site.has_new ? CapturedRow(fcinfo, site, site.has_old) : nullptr;
  if (site.has_old && site.has_new && AreSameRows(site, old_row, new_row)) PG_RETURN_BOOL(false);
  if (!site.follows_rows) {
    CaptureStaleness(site, old_row);
    CaptureStaleness(site, new_row);
    PG_RETURN_BOOL(std::exchange(site.must_fire, false));
  }
  RowEvent event = site.event;
  if (site.is_partition && !site.has_new) NoteDeletedRow(PG_GETARG_OID(CaptureArgument::kOldTable));
  if (site.is_partition && !site.has_old && ComesFromSamePartitionedTable(fcinfo))
    event = RowEvent::kUpdate;
  if (site.view->inserts_only && (site.has_old || event == RowEvent::kUpdate))
    PG_RETURN_BOOL(false);
  if (!site.has_old && event != RowEvent::kUpdate)
    NoteArrivingRows(*site.view, PG_GETARG_OID(CaptureArgument::kNewTable), 1);
  if (site.has_old) CaptureRow(site, event, true, old_row);
  if (site.has_new) CaptureRow(site, event, false, new_row);
  PG_RETURN_BOOL(std::exchange(site.must_fire, false));
}

}  // namespace columnar::views
