// columnar.tail_position and columnar.arrivals.

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "admin/result_rows.h"
#include "admin/table_access.h"
#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "options/columnar_relations.h"
#include "pg/memory.h"
#include "pg/nodes.h"
#include "pg/sealing.h"
#include "table/arrivals.h"

namespace columnar {
namespace {

// Of a table and its partitions. One that is new has no position, and so starts at its first row.
using TreePosition = std::map<Oid, ArrivalPosition>;

bool HidesRows(Oid root) {
  return pg::Call([&] { return check_enable_rls(root, InvalidOid, false); }) == RLS_ENABLED;
}

// Keeps the rows of `table` that a query on `root` shows.
void KeepShownRows(Oid root, Oid table, std::vector<RowId>& ids) {
  std::vector<ItemPointerData> tids(ids.size());
  std::ranges::transform(ids, tids.begin(), TidOf);
  const RowId end = ids.back() + 1;
  const pg::ScratchContext scratch;
  size_t shown = 0;
  pg::Call([&] {
    auto* elements = Allocate<Datum>(tids.size());
    for (size_t i = 0; i < tids.size(); ++i) elements[i] = PointerGetDatum(&tids[i]);
    std::array<Oid, 2> types = {OIDOID, TIDARRAYOID};
    std::array values = {
        ObjectIdGetDatum(table),
        PointerGetDatum(construct_array(elements, static_cast<int>(tids.size()), TIDOID,
                                        sizeof(ItemPointerData), false, TYPALIGN_SHORT))};
    const char* query = psprintf(
        "SELECT ctid FROM %s WHERE tableoid OPERATOR(pg_catalog.=) $1 "
        "AND ctid OPERATOR(pg_catalog.=) ANY ($2)",
        QualifiedName(root));
    SPI_connect();
    SPI_execute_with_args(query, types.size(), types.data(), values.data(), nullptr,
                          /*read_only=*/true, 0);
    for (; shown < std::min<size_t>(SPI_processed, ids.size()); ++shown) {
      bool is_null = false;
      const Datum tid =
          SPI_getbinval(SPI_tuptable->vals[shown], SPI_tuptable->tupdesc, 1, &is_null);
      ids[shown] = RowIdOf(*reinterpret_cast<ItemPointer>(DatumGetPointer(tid)), end);
    }
    SPI_finish();
  });
  ids.resize(shown);
  std::ranges::sort(ids);
}

ArrivalFilter FilterFor(Oid root, Relation table) {
  if (!HidesRows(root)) return {};
  return [root, oid = RelationGetRelid(table)](std::vector<RowId>& ids) {
    KeepShownRows(root, oid, ids);
  };
}

// A position counts all rows, so it is sealed. Where some are hidden, neither its length nor its
// being the same as the last may tell of them.
text* EncodePosition(Oid root, const TreePosition& positions) {
  constexpr size_t kPaddedBytesOfTable = 256;
  const bool hides_rows = HidesRows(root);
  Buffer<char> bytes;
  ByteWriter out(bytes);
  out.Varint(hides_rows ? GetCurrentTimestamp() : 0);
  out.Varint(positions.size());
  for (const auto& [table, position] : positions) {
    out.Varint(table);
    out.Fixed(position.id_space);
    out.Varint(position.end);
    out.Varint(position.given_by.timeline);
    out.Varint(position.given_by.lsn);
    out.Varint(position.seen.end);
    out.Varint(position.seen.own);
    out.Varint(position.seen.running.size());
    for (const uint64_t xid : position.seen.running) out.Varint(position.seen.end - xid);
    out.Varint(position.gaps.size());
    for (ArrivalPosition::Gap last; const ArrivalPosition::Gap& gap : position.gaps) {
      out.Varint(gap.ids.begin - last.ids.end);
      out.Varint(gap.ids.end - gap.ids.begin);
      out.Signed(static_cast<int64_t>(gap.closes_at - last.closes_at));
      last = gap;
    }
  }
  const size_t padded = std::bit_ceil(std::max(out.size(), kPaddedBytesOfTable * positions.size()));
  while (hides_rows && out.size() < padded) out.Byte(0);
  const std::string sealed = pg::Seal(ViewOf(bytes), root);
  return pg::Call([&] {
    auto* encoded = static_cast<text*>(palloc(VARHDRSZ + 2 * sealed.size()));
    SET_VARSIZE(encoded, VARHDRSZ + hex_encode(sealed.data(), sealed.size(), VARDATA(encoded)));
    return encoded;
  });
}

TreePosition ReadPositions(std::string_view bytes) {
  TreePosition positions;
  ByteReader in(bytes);
  in.Varint();
  for (uint64_t tables = in.Varint(); tables > 0; --tables) {
    ArrivalPosition& position = positions[in.VarintUpTo(UINT32_MAX)];
    position.id_space = in.Fixed<uint64_t>();
    position.end = in.Varint();
    position.given_by = {static_cast<TimeLineID>(in.Varint()), in.Varint()};
    position.seen = {in.Varint(), {}, in.Varint()};
    for (uint64_t count = in.Varint(); count > 0; --count) {
      position.seen.running.push_back(position.seen.end - in.Varint());
    }
    ArrivalPosition::Gap gap;
    for (uint64_t count = in.Varint(); count > 0; --count) {
      gap.ids.begin = gap.ids.end + in.VarintUpTo(position.end - gap.ids.end);
      gap.ids.end = gap.ids.begin + in.VarintUpTo(position.end - gap.ids.begin);
      gap.closes_at += in.Signed();
      position.gaps.push_back(gap);
    }
  }
  return positions;
}

TreePosition DecodePosition(Oid root, Datum value) {
  const text* encoded = pg::Call([&] { return DatumGetTextPP(value); });
  std::string bytes(VARSIZE_ANY_EXHDR(encoded) / 2 + 1, '\0');
  bytes.resize(pg::Call(
      [&] { return hex_decode(VARDATA_ANY(encoded), VARSIZE_ANY_EXHDR(encoded), bytes.data()); }));
  if (const auto unsealed = pg::Unseal(bytes, root)) return ReadPositions(*unsealed);
  throw Error(ERRCODE_INVALID_PARAMETER_VALUE, "invalid position for this table")
      .Hint("Pass what columnar.tail_position has returned for the same table.");
}

void ForEachFollowedTable(Oid root, const std::function<void(Relation)>& visit) {
  RequireReader(root);
  ForEachColumnarMember(root, AccessShareLock, visit);
  for (const Oid member : PartitionTree(root, NoLock)) {
    const RelationEntry table = LookUpRelation(member);
    if (table.is_partitioned() || IsColumnarTable(table)) continue;
    throw Error(ERRCODE_WRONG_OBJECT_TYPE,
                Format("cannot follow the rows of \"%s\"", NameStr(table.name)))
        .Detail("It is not a columnar table.");
  }
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_tail_position) {
  if (PG_ARGISNULL(0)) PG_RETURN_NULL();
  const Oid root = PG_GETARG_OID(0);
  if (!PG_ARGISNULL(2) && PG_GETARG_INT32(2) < 1) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE, "max_rows must be at least 1");
  }
  uint64_t rows_left = PG_ARGISNULL(2) ? UINT64_MAX : PG_GETARG_INT32(2);
  const bool is_start = PG_ARGISNULL(1);
  TreePosition since = is_start ? TreePosition() : DecodePosition(root, PG_GETARG_DATUM(1));
  TreePosition until;
  ForEachFollowedTable(root, [&](Relation table) {
    ArrivalPosition& position = until[RelationGetRelid(table)];
    if (is_start) {
      position = PresentPosition(table, GetActiveSnapshot());
      return;
    }
    position = std::move(since[RelationGetRelid(table)]);
    rows_left -=
        AdvancePosition(table, GetActiveSnapshot(), FilterFor(root, table), rows_left, position);
  });
  PG_RETURN_TEXT_P(EncodePosition(root, until));
}

COLUMNAR_SQL_FUNCTION(columnar_arrivals) {
  const Oid root = PG_GETARG_OID(0);
  TreePosition since = DecodePosition(root, PG_GETARG_DATUM(1));
  TreePosition until = DecodePosition(root, PG_GETARG_DATUM(2));
  ResultRows rows(fcinfo);
  ForEachFollowedTable(root, [&](Relation table) {
    const Oid oid = RelationGetRelid(table);
    VisitArrivals(table, GetActiveSnapshot(), FilterFor(root, table), since[oid], until[oid],
                  [&](RowId id) { rows.ObjectId(oid).Tid(TidOf(id)).End(); });
  });
  PG_RETURN_VOID();
}

}  // namespace columnar
