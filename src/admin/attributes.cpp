// columnar.attributes

#include <algorithm>

#include "admin/result_rows.h"
#include "admin/table_access.h"
#include "options/columnar_relations.h"
#include "options/open_relation.h"
#include "options/table_options.h"
#include "pg/scan_meter.h"
#include "segment/json_census.h"
#include "segment/segment_reader.h"
#include "table/access_method.h"
#include "table/table_reader.h"
#include "vector/selection.h"

extern "C" {
#include <executor/spi.h>
#include <utils/rls.h>
}

namespace columnar {
namespace {

struct CensusRequest {
  Oid relation = InvalidOid;
  const char* column = nullptr;
  const char* time_column = nullptr;  // null if all rows count
  TimestampTz from = DT_NOBEGIN;
  std::optional<TimestampTz> to;

  bool Covers(TimestampTz time) const { return time >= from && (!to || time < *to); }
};

// Counts one columnar table's rows, from its blocks' directories of keys where it can.
class TableCensus {
 public:
  TableCensus(Relation table, const CensusRequest& request, JsonCensus& census)
      : request_(request),
        census_(census),
        table_(table),
        reader_(table, GetActiveSnapshot()),
        column_(ColumnNamed(request.column)) {
    if (request.time_column != nullptr) time_column_ = ColumnNamed(request.time_column);
  }

  void Run() {
    for (const SegmentEntry& entry : reader_.segments()) CountSegment(entry);
    std::vector<bool> wanted(RelationGetDescr(table_)->natts);
    wanted[column_] = wanted[time_column_.value_or(column_)] = true;
    RowBatch tail;
    for (auto range = reader_.TailRangeFrom(0); range; range = reader_.TailRangeFrom(range->end)) {
      reader_.ReadTail(*range, wanted, tail);
      SelectAll(tail.rows(), rows_);
      if (time_column_) KeepRowsInRange(tail.columns[*time_column_]);
      census_.CountRows(tail.columns[column_], rows_);
      pg::MeterScan(tail.rows(), tail.MemoryBytes());
    }
  }

 private:
  int ColumnNamed(const char* name) const {
    return pg::Call([&] { return get_attnum(RelationGetRelid(table_), name); }) - 1;
  }

  // Dates and timestamps are read as UTC, as they are for retention.
  TimestampTz TimeOf(int64_t value) const {
    if (TupleDescAttr(RelationGetDescr(table_), *time_column_)->attlen != sizeof(DateADT))
      return value;
    if (DATE_IS_NOBEGIN(value)) return DT_NOBEGIN;
    return value > DT_NOEND / USECS_PER_DAY ? DT_NOEND : value * USECS_PER_DAY;
  }

  void KeepRowsInRange(const Column& times) {
    KeepRows(rows_, [&](uint16_t row) {
      return !times.IsNull(row) && request_.Covers(TimeOf(times.IntegerAt(row)));
    });
  }

  void KeepRowsInRange(SegmentReader& segment, uint32_t block) {
    if (std::cmp_less(*time_column_, segment.columns())) {
      const BlockStatistics& times = segment.Statistics(*time_column_, block);
      const TimestampTz first = TimeOf(times.min_integer);
      const TimestampTz last = TimeOf(times.max_integer);
      if (!times.has_bounds || last < request_.from || (request_.to && first >= *request_.to))
        return rows_.clear();
      if (times.null_count == 0 && request_.Covers(first) && request_.Covers(last)) return;
    }
    ReadTableColumn(RelationGetDescr(table_), segment, *time_column_, block, values_);
    KeepRowsInRange(values_);
  }

  void CountSegment(const SegmentEntry& entry) {
    const std::shared_ptr<SegmentReader> segment = reader_.Open(entry);
    const std::shared_ptr<const DeletedRows> deleted = reader_.DeletedIn(entry);
    for (uint32_t block = 0; block < segment->blocks(); ++block) {
      pg::CheckForInterrupts();
      const uint64_t bytes_before = segment->bytes_read();
      SelectAll(segment->BlockRows(block), rows_);
      if (time_column_) KeepRowsInRange(*segment, block);
      const uint32_t first_row = segment->FirstRow(block);
      if (deleted != nullptr)
        KeepRows(rows_, [&](uint16_t row) { return !deleted->Contains(first_row + row); });
      if (rows_.empty()) continue;
      if (std::cmp_less(column_, segment->columns()) &&
          segment->kind(column_) == ValueKind::kJsonb) {
        segment->CountJsonKeys(column_, block, rows_, census_);
      } else {
        ReadTableColumn(RelationGetDescr(table_), *segment, column_, block, values_);
        census_.CountRows(values_, rows_);
      }
      pg::MeterScan(rows_.size(), segment->bytes_read() - bytes_before);
    }
  }

  const CensusRequest& request_;
  JsonCensus& census_;
  Relation table_;
  TableReader reader_;
  int column_;
  std::optional<int> time_column_;
  Selection rows_;
  Column values_;
};

// An ordinary query, so that privileges and row-level security are PostgreSQL's. Jumps.
Portal OpenCensusQuery(const CensusRequest& request) {
  const char* table = quote_qualified_identifier(
      get_namespace_name(get_rel_namespace(request.relation)), get_rel_name(request.relation));
  const char* query = psprintf("SELECT %s FROM %s", quote_identifier(request.column), table);
  std::array<Oid, 2> types = {TIMESTAMPTZOID, TIMESTAMPTZOID};
  std::array<Datum, 2> values = {TimestampTzGetDatum(request.from),
                                 TimestampTzGetDatum(request.to.value_or(0))};
  if (request.time_column != nullptr) {
    const char* time = quote_identifier(request.time_column);
    if (getBaseType(get_atttype(
            request.relation, get_attnum(request.relation, request.time_column))) != TIMESTAMPTZOID)
      types.fill(TIMESTAMPOID);
    query = psprintf("%s WHERE %s OPERATOR(pg_catalog.>=) $1", query, time);
    if (request.to) query = psprintf("%s AND %s OPERATOR(pg_catalog.<) $2", query, time);
  }
  return SPI_cursor_open_with_args(nullptr, query, types.size(), types.data(), values.data(),
                                   nullptr, /*read_only=*/true, 0);
}

void CountByQuery(const CensusRequest& request, JsonCensus& census) {
  constexpr int kRowsPerFetch = 1000;
  pg::Call([&] {
    SPI_connect();
    Portal rows = OpenCensusQuery(request);
    for (SPI_cursor_fetch(rows, true, kRowsPerFetch); SPI_processed > 0;
         SPI_cursor_fetch(rows, true, kRowsPerFetch)) {
      for (uint64_t row = 0; row < SPI_processed; ++row) {
        bool is_null = false;
        const Datum value =
            SPI_getbinval(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, 1, &is_null);
        if (is_null) continue;
        Jsonb* document = DatumGetJsonbP(value);
        census.CountValue(jsonb::Root({VARDATA(document), VARSIZE(document) - VARHDRSZ}), 1);
        if (PointerGetDatum(document) != value) pfree(document);
      }
      SPI_freetuptable(SPI_tuptable);
    }
    SPI_cursor_close(rows);
    SPI_finish();
  });
}

// That of the first columnar table in the tree that has one, or else the first column of a time
// type.
const char* TimeColumnOf(Relation root, const std::vector<Oid>& members) {
  for (const Oid member : members) {
    const OpenRelation table(member, NoLock);
    const AttrNumber column =
        IsColumnar(table.get()) ? OptionsOf(table.get()).time_column : InvalidAttrNumber;
    if (column != InvalidAttrNumber)
      return pg::Call([&] { return get_attname(member, column, /*missing_ok=*/false); });
  }
  for (int column = 0; column < RelationGetDescr(root)->natts; ++column) {
    const FormData_pg_attribute* attribute = TupleDescAttr(RelationGetDescr(root), column);
    const Oid type = attribute->atttypid;
    if (type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID)
      return pg::Call([&] { return pstrdup(NameStr(attribute->attname)); });
  }
  throw Error(ERRCODE_UNDEFINED_COLUMN,
              Format("\"%s\" has no time column", RelationGetRelationName(root)))
      .Hint("Leave out \"from\" and \"to\".");
}

// Raises an error, before anything is locked, unless the user may read the column.
void RequireJsonColumn(Oid relation, const char* name) {
  const AttrNumber column = pg::Call([&] { return get_attnum(relation, name); });
  if (column <= 0)
    throw Error(ERRCODE_UNDEFINED_COLUMN, Format("column \"%s\" does not exist", name));
  if (pg::Call([&] { return pg_attribute_aclcheck(relation, column, GetUserId(), ACL_SELECT); }) !=
      ACLCHECK_OK)
    RequireReader(relation);
  if (pg::Call([&] { return getBaseType(get_atttype(relation, column)); }) != JSONBOID) {
    throw Error(ERRCODE_DATATYPE_MISMATCH, Format("column \"%s\" is not of type jsonb", name));
  }
}

bool MayReadStoredRows(Relation root, const std::vector<Oid>& members) {
  const auto is_ours = [](Oid member) {
    const RelationEntry entry = LookUpRelation(member);
    return entry.is_partitioned() || (IsColumnarTable(entry) && entry.kind == RELKIND_RELATION);
  };
  const bool has_heirs =
      root->rd_rel->relhassubclass && root->rd_rel->relkind != RELKIND_PARTITIONED_TABLE;
  return !has_heirs && std::ranges::all_of(members, is_ours) && pg::Call([&] {
    return pg_class_aclcheck(RelationGetRelid(root), GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
           check_enable_rls(RelationGetRelid(root), InvalidOid, /*noError=*/true) != RLS_ENABLED;
  });
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_attributes) {
  ResultRows result(fcinfo);
  if (PG_ARGISNULL(0) || PG_ARGISNULL(1)) PG_RETURN_VOID();
  CensusRequest request;
  request.relation = PG_GETARG_OID(0);
  request.column = NameStr(*PG_GETARG_NAME(1));
  if (!PG_ARGISNULL(2)) request.from = PG_GETARG_TIMESTAMPTZ(2);
  if (!PG_ARGISNULL(3)) request.to = PG_GETARG_TIMESTAMPTZ(3);
  RequireJsonColumn(request.relation, request.column);
  const OpenRelation root(request.relation, AccessShareLock);
  // It may have changed while we waited for the lock.
  RequireJsonColumn(request.relation, request.column);
  const std::vector<Oid> members = PartitionTree(request.relation, AccessShareLock);
  if (!PG_ARGISNULL(2) || !PG_ARGISNULL(3)) request.time_column = TimeColumnOf(root.get(), members);

  JsonCensus census;
  if (MayReadStoredRows(root.get(), members)) {
    ForEachColumnarMember(request.relation, AccessShareLock,
                          [&](Relation table) { TableCensus(table, request, census).Run(); });
  } else {
    CountByQuery(request, census);
  }
  census.ForEach([&](const std::vector<std::string>& path, JsonCensus::Type type, uint64_t rows) {
    std::string key = path[0];
    for (size_t step = 1; step < path.size(); ++step) key.append(".").append(path[step]);
    result.Text(key).Text(JsonCensus::kTypeNames[type]).Bigint(rows).TextArray(path).End();
  });
  PG_RETURN_VOID();
}

}  // namespace columnar
