#include "views/definition/time_key.h"

#include "functions/bucket_mapper.h"
#include "options/table_options.h"
#include "pg/guard.h"
#include "table/access_method.h"
#include "table/time_window.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/identity.h"
#include "views/definition/layout.h"
#include "views/definition/origin.h"
#include "views/definition/program.h"

namespace columnar::views {
namespace {

Node* WrittenOutKey(const ContinuousView& view, int key) {
  return WriteOutColumns(view.query, list_nth(view.layout.keys, key), INT_MAX);
}

// A columnar table's time column, or what a table is partitioned by.
bool IsTableTime(Node* node) {
  if (!IsA(node, Var) || !OidIsValid(RelationOfColumn(castNode(Var, node)))) return false;
  Relation table = relation_open(RelationOfColumn(castNode(Var, node)), AccessShareLock);
  AttrNumber column = InvalidAttrNumber;
  if (const auto* key = RelationGetPartitionKey(table)) {
    if (key->strategy == PARTITION_STRATEGY_RANGE) column = key->partattrs[0];
  } else if (IsColumnar(table)) {
    column = pg::Entry([&] { return OptionsOf(table).time_column; });
  }
  relation_close(table, NoLock);
  return column == castNode(Var, node)->varattno;
}

List* ColumnsIn(const Node* expression) {
  List* columns = NIL;
  AnyNode(expression, [&](Node* node) {
    if (IsA(node, Var)) columns = list_append_unique(columns, node);
    return false;
  });
  return columns;
}

// The table that the view's rows come from, below any other views.
Oid BaseTableOf(const ContinuousView& view) {
  const ContinuousView* inner = view.sources.driver_is_view ? InnerView(view) : nullptr;
  return inner != nullptr ? BaseTableOf(*inner) : view.sources.driver;
}

// The candidates that tell the time of the table's rows. NIL if that is anybody's guess.
List* RowTimeKeys(const ContinuousView& view) {
  const Oid table = BaseTableOf(view);
  const auto is_own = [&](Node* node) {
    return IsA(node, Var) && RelationOfColumn(castNode(Var, node)) == table;
  };
  const auto is_own_time = [&](Node* node) { return is_own(node) && IsTableTime(node); };
  List* candidates = TimeKeyCandidates(view.layout, view.query);
  List* of_table = NIL;
  for (const int key : Each<int>(candidates)) {
    if (AnyNode(WrittenOutKey(view, key), is_own_time)) of_table = lappend_int(of_table, key);
  }
  if (of_table != NIL) return of_table;
  // Otherwise the view must know of no other time, not even as a text or a number.
  const List* origin = ColumnsIn(WrittenOutKey(view, linitial_int(candidates)));
  bool is_certain = AnyNode(origin, is_own);
  for (Expr* key : Each<Expr*>(GroupKeysOf(view.layout, view.query))) {
    for (Node* column : Each<Node*>(ColumnsIn(WriteOutColumns(view.query, key, INT_MAX)))) {
      const bool tells_time =
          CanBeTimeKey(key) || IsTimeType(getBaseType(TypeOf(column))) || IsTableTime(column);
      is_certain &= !tells_time || list_member(origin, column);
    }
  }
  return is_certain ? candidates : NIL;
}

int NamedTimeKey(const ContinuousView& view, const char* name) {
  const AttrNumber column = get_attnum(view.view, name);
  const TargetEntry* output =
      column > 0 ? get_tle_by_resno(view.query->targetList, column) : nullptr;
  const int key = output == nullptr ? -1 : PositionOf(view.layout.keys, output->expr);
  if (!list_member_int(TimeKeyCandidates(view.layout, view.query), key)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("time_column \"%s\" is not a time that continuous view \"%s\" groups by", name,
                   get_rel_name(view.view)));
  }
  return key;
}

// Whether it is a row's time: a column, or one that is parsed from a text or a count of seconds.
bool IsRowTime(Node* node) {
  if (!IsTimeType(getBaseType(TypeOf(node)))) return false;
  if (IsA(node, Var) || IsA(node, Aggref)) return true;
  const Oid function = IsA(node, FuncExpr) ? castNode(FuncExpr, node)->funcid : InvalidOid;
  if (!IsA(node, CoerceViaIO) && function != F_TO_TIMESTAMP_FLOAT8 &&
      function != F_TO_TIMESTAMP_TEXT_TEXT && function != F_TO_DATE) {
    return false;
  }
  // More than a change of unit may be a bucket.
  int scalings = 0;
  return contain_var_clause(node) && !AnyNode(node, [&](Node* inner) {
           if (inner == node || !contain_var_clause(inner)) return false;
           if (IsA(inner, Var)) return IsTimeType(TypeOf(inner));
           if (IsA(inner, FuncExpr))
             return castNode(FuncExpr, inner)->funcformat == COERCE_EXPLICIT_CALL;
           return IsA(inner, OpExpr) && TypeCategory(TypeOf(inner)) == TYPCATEGORY_NUMERIC &&
                  ++scalings > 1;
         });
}

// The value that an integer time column has at `instant`, or null if `node` is none.
Expr* CountAt(Node* node, TimestampTz instant) {
  if (!IsA(node, Var) || (TypeOf(node) != INT4OID && TypeOf(node) != INT8OID) || !IsTableTime(node))
    return nullptr;
  Relation table = relation_open(RelationOfColumn(castNode(Var, node)), NoLock);
  Expr* count = nullptr;
  if (IsColumnar(table)) {
    const int64_t value = pg::Entry([&] {
      return TimeWindows(table, OptionsOf(table))
          .ValuesOf({instant - USECS_PER_SEC, instant})
          .first;
    });
    count = MakeValue(TypeOf(node), Int64GetDatum(value));
  }
  relation_close(table, NoLock);
  return count;
}

// The time key of a row at `instant`, or null if it takes more than the time to tell. A column
// without a zone is `offset` ahead of UTC.
Node* KeyAt(const Node* key, TimestampTz instant, int64_t offset) {
  Node* constant = ReplaceNodes(key, [&](Node* node) -> Expr* {
    if (IsA(node, List) || IsA(node, CaseWhen) || IsA(node, Query)) return nullptr;
    if (!IsRowTime(node)) return CountAt(node, instant);
    const Oid type = getBaseType(TypeOf(node));
    const Datum time = TimestampGetDatum(type == TIMESTAMPTZOID ? instant : instant + offset);
    return MakeValue(TypeOf(node),
                     type == DATEOID ? DirectFunctionCall1(timestamp_date, time) : time);
  });
  const bool is_open = AnyNode(constant, [](Node* node) {
    return IsA(node, Var) || IsA(node, SubLink) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
           IsA(node, WindowFunc);
  });
  return is_open || expression_returns_set(constant) ? nullptr : constant;
}

[[noreturn]] void RefuseRetention(const ContinuousView& view, const char* detail,
                                  const char* hint) {
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("cannot tell which rows of continuous view \"%s\" are past its retention",
                 get_rel_name(view.view)),
          errdetail("%s", detail), errhint("%s", hint));
}

}  // namespace

int ChooseTimeKey(const ContinuousView& view) {
  if (view.options.time_column != nullptr) return NamedTimeKey(view, view.options.time_column);
  if (view.layout.time_key < 0) return -1;
  List* keys = RowTimeKeys(view);
  int chosen = view.layout.time_key;
  int64_t finest = INT64_MAX;
  for (const int key : Each<int>(keys)) {
    // Only a bucket of a bare column narrows the scan that recomputes it.
    const TimeAxis axis = AxisOf(AsExpr(list_nth(view.layout.keys, key)), view.time_zone);
    const int64_t width = axis.source != nullptr ? axis.width : INT64_MAX - 1;
    if (width < finest) {
      finest = width;
      chosen = key;
    }
  }
  return chosen;
}

void CheckRetention(const ContinuousView& view, const ViewOptions& options) {
  if (options.time_column != nullptr &&
      NamedTimeKey(view, options.time_column) != view.layout.time_key) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("continuous view \"%s\" is stored by another time than \"%s\"",
                   get_rel_name(view.view), options.time_column),
            errhint("Give time_column to CREATE OR REPLACE VIEW."));
  }
  if (options.retention == nullptr) return;
  if (view.layout.time_key < 0) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("continuous view \"%s\" has no time bucket for retention to go by",
                   get_rel_name(view.view)),
            errhint("Group by a timestamp, a date or a bucket of time. Pass a bucket of integers "
                    "to to_timestamp."));
  }
  if (options.time_column != nullptr) return;
  if (!list_member_int(RowTimeKeys(view), view.layout.time_key)) {
    RefuseRetention(view, "It groups by several times, or by one that is not its table's.",
                    "Name one of its columns with time_column.");
  }
  if (KeyAt(WrittenOutKey(view, view.layout.time_key), 0, 0) == nullptr) {
    RefuseRetention(view,
                    "Its time is not computed from a timestamp alone, so its width is unknown.",
                    "Use time_bucket or date_trunc, or name the column with time_column to count "
                    "from its value.");
  }
}

// The key's own expression knows its width, whatever its spelling.
int64_t FirstBucketFrom(const ContinuousView& view, TimestampTz instant) {
  constexpr int64_t kStep = 15 * USECS_PER_MINUTE;
  // Version 1 took the first time, which may be a birthday, say, and not that of the rows.
  if (view.options.format == 1 && view.options.time_column == nullptr) {
    const List* row_times = RowTimeKeys(view);
    if (row_times != NIL && !list_member_int(row_times, view.layout.time_key)) return kNoTime;
  }
  const TimeAxis& axis = view.program->axis;
  const Node* key = WrittenOutKey(view, view.layout.time_key);
  if (KeyAt(key, instant, 0) == nullptr) return instant - axis.width - axis.slack;
  const SavedIdentity saved = Become(view.owner);
  PinSetting("TimeZone", view.options.time_zone);
  // Such a column may hold UTC or local time.
  const int64_t offset = std::min<int64_t>(OffsetSpanFrom(view.time_zone, instant).offset, 0);
  int64_t first = kTimeAfterAll;
  // Local time may be about to go back by an hour.
  for (int64_t later = 0; later <= USECS_PER_HOUR; later += kStep) {
    Expr* constant = AsExpr(KeyAt(key, instant + later, offset));
    const Const* value = castNode(Const, evaluate_expr(constant, axis.type, -1, InvalidOid));
    if (!value->constisnull)
      first = std::min(first, TimeOfValue(axis.type, value->constvalue, false));
  }
  RestoreIdentity(saved);
  return first == kTimeAfterAll ? kNoTime : first;
}

}  // namespace columnar::views
