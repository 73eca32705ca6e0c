#include "views/replication/publisher.h"

#include "pg/compat_subscribing.h"
#include "pg/nodes.h"
#include "pg/subtransaction.h"
#include "views/catalog/listing.h"

namespace columnar::views {
namespace {

WalRcvExecResult* AskPublisher(const char* sql, int column_count, const Oid* types) {
  WalRcvExecResult* result = walrcv_exec(LogRepWorkerWalRcvConn, sql, column_count, types);
  if (result->status != (column_count > 0 ? WALRCV_OK_TUPLES : WALRCV_OK_COMMAND)) {
    ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
            errmsg("could not copy the history of a continuous view from the publisher: %s",
                   result->err));
  }
  return result;
}

// Returns how many rows `visit` was given.
template <typename Visit>
int64_t ForEachPublishedRow(const char* sql, int column_count, const Oid* types, Visit visit) {
  WalRcvExecResult* result = AskPublisher(sql, column_count, types);
  TupleTableSlot* row = MakeSingleTupleTableSlot(result->tupledesc, &TTSOpsMinimalTuple);
  int64_t count = 0;
  for (; tuplestore_gettupleslot(result->tuplestore, true, false, row); ++count) {
    CHECK_FOR_INTERRUPTS();
    slot_getallattrs(row);
    visit(row);
  }
  ExecDropSingleTupleTableSlot(row);
  walrcv_clear_result(result);
  return count;
}

// SQL for the publisher's relation of the same name, or NULL.
char* OidByName(Oid relation) {
  return psprintf("pg_catalog.to_regclass(%s)", quote_literal_cstr(QualifiedName(relation)));
}

// As this server would write it, since versions differ in that. Null if it means nothing here.
char* RestateQuery(const char* sql) {
  return pg::Entry([&] {
    char* restated = nullptr;
    const auto failure = pg::TrySubtransaction([&] {
      restated = pg::Call([&] {
        RawStmt* parsed = linitial_node(RawStmt, raw_parser(sql, RAW_PARSE_DEFAULT));
        return pg_get_querydef(parse_analyze_fixedparams(parsed, sql, nullptr, 0, nullptr), false);
      });
      return false;
    });
    const int code = failure ? failure->data()->sqlerrcode : 0;
    if (failure && ERRCODE_TO_CATEGORY(code) != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
        code != ERRCODE_UNDEFINED_SCHEMA) {
      throw pg::PostgresError(*failure);
    }
    return restated;
  });
}

bool IsQueryOf(const ContinuousView& view, const char* sql) {
  const char* theirs = RestateQuery(sql);
  const char* ours = RestateQuery(DefinitionText(view));
  return theirs != nullptr && ours != nullptr && strcmp(theirs, ours) == 0;
}

// `arguments` are those of the publisher's marker, each ending in a zero byte.
bool StoresSameStates(const ContinuousView& view, const bytea* arguments) {
  const int size = static_cast<int>(VARSIZE_ANY_EXHDR(arguments));
  auto* text = Allocate<char>(size + 1);
  std::copy_n(VARDATA_ANY(arguments), size, text);
  auto* each = Allocate<char*>(size + 1);
  int count = 0;
  for (char* next = text; next < text + size; next += strlen(next) + 1) each[count++] = next;
  const ViewOptions theirs = DecodeViewOptions(each, count);
  const ViewOptions& ours = view.options;
  const auto counts_old_rows = [](const ViewOptions& options) {
    return options.populate != ViewOptions::Populate::kNever;
  };
  return theirs.format == ours.format && theirs.time_key == ours.time_key &&
         counts_old_rows(theirs) == counts_old_rows(ours) &&
         (view.sources.joined == NIL || theirs.follow_joins == ours.follow_joins) &&
         (view.settings == SettingUse::kNone || pg_tzset(theirs.time_zone) == view.time_zone);
}

}  // namespace

bool IsAlsoSubscribed(Oid table) {
  if (!IsLogicalWorker() || MySubscription == nullptr) return false;
  const List* family = list_concat(find_all_inheritors(table, AccessShareLock, nullptr),
                                   get_partition_ancestors(table));
  XLogRecPtr position = InvalidXLogRecPtr;
  for (const Oid member : Each<Oid>(family)) {
    if (GetSubscriptionRelState(MySubscription->oid, member, &position) != SUBREL_STATE_UNKNOWN)
      return true;
  }
  return false;
}

void RunOnPublisher(const char* sql) { walrcv_clear_result(AskPublisher(sql, 0, nullptr)); }

bool PublisherHasTwinOf(const ContinuousView& view) {
  const char* publications = "NULL";
  for (auto* name : Each<Node*>(MySubscription->publications))
    publications = psprintf("%s, %s", publications, quote_literal_cstr(strVal(name)));
  const char* sql = psprintf(
      "SELECT pg_catalog.pg_get_viewdef(%s), tgargs FROM pg_catalog.pg_trigger "
      "WHERE tgrelid = %s AND tgname = 'continuous_view' AND EXISTS ("
      "SELECT FROM pg_catalog.pg_publication WHERE puballtables AND pubname IN (%s))",
      OidByName(view.definition), OidByName(view.state), publications);
  constexpr Oid kTypes[] = {TEXTOID, BYTEAOID};
  bool is_twin = false;
  const int64_t namesakes = ForEachPublishedRow(sql, 2, kTypes, [&](const TupleTableSlot* row) {
    is_twin = !row->tts_isnull[0] && IsQueryOf(view, TextDatumGetCString(row->tts_values[0])) &&
              StoresSameStates(view, DatumGetByteaPP(row->tts_values[1]));
  });
  if (namesakes > 0 && !is_twin) {
    ereport(LOG,
            errmsg("continuous view \"%s\" is not the publisher's, and gets none of its history",
                   get_rel_name(view.view)));
  }
  return is_twin;
}

int ColumnCountOnPublisher(Oid table) {
  constexpr Oid kType = INT2OID;
  int count = 0;
  ForEachPublishedRow(
      psprintf("SELECT relnatts FROM pg_catalog.pg_class WHERE oid = %s", OidByName(table)), 1,
      &kType, [&](const TupleTableSlot* row) { count = DatumGetInt16(row->tts_values[0]); });
  return count;
}

void CopyFromPublisher(Oid oid) {
  Relation table = table_open(oid, RowExclusiveLock);
  TupleDesc type = RelationGetDescr(table);
  const int count = std::min(type->natts, ColumnCountOnPublisher(oid));
  auto* values = Allocate<Datum>(type->natts);
  auto* nulls = Allocate<bool>(type->natts);
  std::fill_n(nulls, type->natts, true);
  auto* types = Allocate<Oid>(type->natts);
  // A key can be what its domain refuses.
  for (int i = 0; i < type->natts; ++i) types[i] = getBaseType(TupleDescAttr(type, i)->atttypid);
  RunOnPublisher(psprintf("DECLARE stored NO SCROLL CURSOR FOR TABLE %s", QualifiedName(oid)));
  MemoryContext batch =
      AllocSetContextCreate(CurrentMemoryContext, "copied states", ALLOCSET_DEFAULT_SIZES);
  MemoryContext outer = MemoryContextSwitchTo(batch);
  while (ForEachPublishedRow("FETCH 1000 stored", count, types, [&](TupleTableSlot* row) {
           std::copy_n(row->tts_values, count, values);
           std::copy_n(row->tts_isnull, count, nulls);
           CatalogTupleInsert(table, heap_form_tuple(type, values, nulls));
         }) > 0) {
    MemoryContextReset(batch);
  }
  MemoryContextSwitchTo(outer);
  MemoryContextDelete(batch);
  RunOnPublisher("CLOSE stored");
  table_close(table, NoLock);
}

}  // namespace columnar::views
