// columnar.tail_position and columnar.arrivals.

#include <map>

#include "admin/result_rows.h"
#include "admin/table_access.h"
#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "base/checksum.h"
#include "options/columnar_relations.h"
#include "table/arrivals.h"

namespace columnar {
namespace {

// Of a table and its partitions. One that is new has no position, and so starts at its first row.
using TreePosition = std::map<Oid, ArrivalPosition>;

// The checksum also ties the text to its table.
text* EncodePosition(Oid root, const TreePosition& positions) {
  Buffer<char> bytes;
  ByteWriter out(bytes);
  for (const auto& [table, position] : positions) {
    out.Varint(table);
    out.Fixed(position.id_space);
    out.Varint(position.end);
    out.Varint(position.seen.end);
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
  out.Fixed(Checksum(ViewOf(bytes), root));
  return pg::Call([&] {
    auto* encoded = static_cast<text*>(palloc(VARHDRSZ + 2 * bytes.size()));
    SET_VARSIZE(encoded, VARHDRSZ + hex_encode(bytes.data(), bytes.size(), VARDATA(encoded)));
    return encoded;
  });
}

TreePosition ReadPositions(Oid root, std::string_view bytes) {
  const size_t checked = bytes.size() - std::min(bytes.size(), sizeof(uint32_t));
  CheckIntact(ByteReader(bytes.substr(checked)).Fixed<uint32_t>() ==
                  Checksum(bytes.substr(0, checked), root),
              "The checksum does not match.");
  TreePosition positions;
  for (ByteReader in(bytes.substr(0, checked)); in.remaining() > 0;) {
    ArrivalPosition& position = positions[in.VarintUpTo(UINT32_MAX)];
    position = {in.Fixed<uint64_t>(), in.Varint(), {}, {in.Varint(), {}}};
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
  try {
    return ReadPositions(root, bytes);
  } catch (const Error&) {
    throw Error(ERRCODE_INVALID_PARAMETER_VALUE, "invalid position for this table")
        .Hint("Pass what columnar.tail_position has returned for the same table.");
  }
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
    rows_left -= AdvancePosition(table, GetActiveSnapshot(), rows_left, position);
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
    VisitArrivals(table, GetActiveSnapshot(), since[oid], until[oid],
                  [&](RowId id) { rows.ObjectId(oid).Tid(TidOf(id)).End(); });
  });
  PG_RETURN_VOID();
}

}  // namespace columnar
