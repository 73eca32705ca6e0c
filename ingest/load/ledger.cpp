#include "ingest/load/ledger.h"

#include "ingest/load/content_hash.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {

Ledger::Ledger(Connection& connection, const Table& table)
    : connection_(connection), table_(table), name_(table.schema() + ".otel_log_files") {
  const Result facts = connection.Query(R"(
      SELECT to_regclass($2) IS NULL,
             has_table_privilege(oid, 'SELECT') AND has_table_privilege(oid, 'DELETE'),
             has_table_privilege(oid, 'SELECT') AND NOT EXISTS (
                 SELECT FROM unnest(reloptions) AS option WHERE option LIKE 'retention=%')
      FROM pg_class WHERE oid = $1::regclass)",
                                        {table.name(), name_});
  if (facts.Boolean(0, 0))
    CallExtension(connection, "SELECT columnar.create_log_table($1)", {table.name()});
  may_delete_rows_ = facts.Boolean(0, 1);
  // After a restore, another table could get a dropped one's number.
  connection.Query("DELETE FROM " + name_ +
                   " WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)");
  // Rows that have expired must not come back.
  if (facts.Boolean(0, 2)) ForgetIfEmptied();
}

void Ledger::ForgetIfEmptied() {
  connection_.Query("DELETE FROM " + name_ +
                        " WHERE relation = $1::regclass AND NOT EXISTS (TABLE " + table_.name() +
                        ")",
                    {table_.name()});
}

std::vector<Checkpoint> Ledger::LockCandidates(std::string_view head, uint64_t least_bytes) {
  connection_.Query("SELECT pg_advisory_xact_lock($1::regclass::oid::int8 # $2::int8)",
                    {table_.name(), std::to_string(ContentHash::Of(head))});
  ArrayText heads;  // The file may have been shorter than a head.
  for (size_t length = 1; length <= head.size(); ++length)
    heads.Add(ContentHash::Of(head.substr(0, length)));
  const Result found = connection_.Query(
      R"(
      SELECT id, path, bytes, hash, resume_byte, resume_line, last_time,
             array_to_string(open_rows, ' '), lines
      FROM )" +
          name_ +
          " WHERE relation = $1::regclass AND head = ANY ($2) AND bytes >= $3 ORDER BY bytes, id",
      {table_.name(), heads.Closed(), std::to_string(least_bytes)});

  std::vector<Checkpoint> candidates;
  for (int row = 0; row < found.size(); ++row) {
    const auto size_in = [&](int column) {
      return static_cast<uint64_t>(found.BigInt(row, column));
    };
    Checkpoint checkpoint{
        found.BigInt(row, 0), std::string(found.Bytes(row, 1)),   size_in(2), found.BigInt(row, 8),
        found.BigInt(row, 3), {size_in(4), found.BigInt(row, 5)}, {},         {}};
    if (!found.IsNull(row, 6))
      checkpoint.last_time = Instant{found.BigInt(row, 6) + kPostgresEpochMicros};
    std::string_view numbers = found.Bytes(row, 7);
    const auto next = [&] { return ParseNumber<int64_t>(TakeUntil(numbers, ' ')).value_or(0); };
    while (!numbers.empty()) checkpoint.open_rows.push_back({next(), next(), next()});
    candidates.push_back(std::move(checkpoint));
  }
  return candidates;
}

bool Ledger::KnowsPath(const std::string& path) {
  return connection_
             .Query("SELECT FROM " + name_ + " WHERE relation = $1::regclass AND path = $2 LIMIT 1",
                    {table_.name(), path})
             .size() > 0;
}

int64_t Ledger::Add(std::string_view head, const Checkpoint& checkpoint, int64_t replaced) {
  ArrayText open_rows;
  for (const OpenRow& row : checkpoint.open_rows) {
    for (const int64_t number : {row.line_number, row.unix_micros, row.body_hash})
      open_rows.Add(number);
  }
  using std::to_string;
  return connection_
      .Query(
          "WITH replaced AS (DELETE FROM " + name_ + " WHERE id = $11) INSERT INTO " + name_ + R"(
          (relation, path, head, bytes, hash, resume_byte, resume_line, last_time, open_rows, lines)
      VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, '')::timestamptz, $9, $10)
      RETURNING id)",
          {table_.name(), checkpoint.path,
           to_string(ContentHash::Of(head.substr(0, checkpoint.bytes))),
           to_string(checkpoint.bytes), to_string(checkpoint.hash),
           to_string(checkpoint.resume.offset), to_string(checkpoint.resume.line_number),
           checkpoint.last_time ? TimeText(checkpoint.last_time->micros) : "", open_rows.Closed(),
           to_string(checkpoint.lines), to_string(replaced)})
      .BigInt(0, 0);
}

void Ledger::DeleteRow(const OpenRow& row) {
  if (!may_delete_rows_) return;
  std::string where = " FROM " + table_.name() + " WHERE \"timestamp\" = $1";
  if (table_.Has("line_number")) where += " AND line_number = " + std::to_string(row.line_number);
  const std::string time = TimeText(row.unix_micros);
  Parameters found;
  connection_.ForEachRow(
      "SELECT tableoid::text, ctid::text, body::text" + where, {time}, [&](const Result& stored) {
        if (ContentHash::Of(stored.Bytes(0, 2)) != row.body_hash) return;
        found = {time, std::string(stored.Bytes(0, 0)), std::string(stored.Bytes(0, 1))};
      });
  if (!found.empty())
    connection_.Query("DELETE" + where + " AND tableoid = $2 AND ctid = $3", found);
}

}  // namespace columnar::ingest
