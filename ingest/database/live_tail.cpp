#include "ingest/database/live_tail.h"

#include "ingest/database/report.h"
#include "ingest/database/table.h"

namespace columnar::ingest {
namespace {

constexpr int kRowsInStep = 10000;

}  // namespace

LiveTail::LiveTail(ConnectionOptions connection, Options options)
    : connection_options_(std::move(connection)), options_(std::move(options)) {
  StartFromNow();
  statement_ = SelectArrivals();
}

Connection& LiveTail::connection() {
  return connection_ ? *connection_ : connection_.emplace(connection_options_);
}

void LiveTail::StartFromNow() {
  position_ = CallExtension(connection(), "SELECT columnar.tail_position($1)", {options_.table})
                  .Bytes(0, 0);
}

std::string LiveTail::SelectArrivals() {
  const Table table = Table::OfExistingLogs(connection(), options_.table);
  const std::string home(connection()
                             .Query("SELECT extnamespace::regnamespace::text FROM pg_extension "
                                    "WHERE extname = 'columnar'")
                             .Bytes(0, 0));
  const auto column = [&](const std::string& name) {
    return table.Has(name) ? "entry." + name : "NULL";
  };
  const std::string text =
      R"(concat_ws(' ', to_char(entry."timestamp", 'YYYY-MM-DD HH24:MI:SS.MSOF'), )" +
      column("severity_text") + ", " + column("service_name") + " || ':', entry.body)";
  return "SELECT " + (options_.gives_json ? "to_jsonb(entry.*)::text" : text) +
         " FROM columnar.arrivals($1, $2, $3) AS arrival JOIN " + table.name() +
         " AS entry ON entry.tableoid = arrival.relation AND entry.ctid = arrival.tid" +
         " WHERE ($4 = '' OR entry.body OPERATOR(" + home + ".@@) " + home + ".match_search($4))" +
         " AND ($5 = '' OR " + column("service_name") + " = $5) ORDER BY entry.\"timestamp\"" +
         (table.Has("line_number") ? ", entry.line_number" : "") + ", arrival.tid";
}

bool LiveTail::IsFullStep(const std::string& next) {
  return connection()
      .Query("SELECT count(*) >= $4 FROM columnar.arrivals($1, $2, $3)",
             {options_.table, position_, next, std::to_string(kRowsInStep)})
      .Boolean(0, 0);
}

bool LiveTail::Poll(const std::function<void(std::string_view)>& visit) {
  try {
    const std::string next(connection()
                               .Query("SELECT columnar.tail_position($1, $2, $3)",
                                      {options_.table, position_, std::to_string(kRowsInStep)})
                               .Bytes(0, 0));
    if (next == position_) return false;
    // All of it first, so that a lost connection repeats nothing.
    const Result entries = connection().Query(
        statement_, {options_.table, position_, next, options_.query, options_.service});
    const bool has_more = entries.size() > 0 || IsFullStep(next);
    for (int row = 0; row < entries.size(); ++row) visit(entries.Bytes(row, 0));
    position_ = next;
    return has_more;
  } catch (const DatabaseError& error) {
    connection_.reset();
    if (error.sqlstate() != "55000") throw;
    StartFromNow();
    Report(options_.table + " was truncated, rewritten or restored: following it from now on");
    return false;
  }
}

}  // namespace columnar::ingest
