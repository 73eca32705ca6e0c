#include "ingest/database/table.h"

#include <algorithm>
#include <map>

#include "ingest/database/report.h"
#include "ingest/records/ascii.h"
#include "ingest/records/log_record.h"
#include "ingest/records/span_record.h"

namespace columnar::ingest {
namespace {

template <typename Find, typename Create>
Table FindOrCreate(const Find& find, const Create& create) {
  if (std::optional<Table> table = find()) return *table;
  create();
  if (std::optional<Table> table = find()) return *table;
  throw DatabaseError("42P01", "a table was dropped as soon as it had been created");
}

}  // namespace

Result CallExtension(Connection& connection, const std::string& statement,
                     const Parameters& parameters) {
  try {
    return connection.Query(statement, parameters);
  } catch (const DatabaseError& error) {
    if (!IsAmong(error.sqlstate(), {"3F000", "42883"})) throw;
    throw DatabaseError(error.sqlstate(),
                        std::string(error.what()) +
                            ": run CREATE EXTENSION columnar in this "
                            "database, or ALTER EXTENSION columnar UPDATE if it has version 1.0");
  }
}

std::optional<Table> Table::Find(Connection& connection, const std::string& name, Columns columns,
                                 std::initializer_list<std::string_view> required) {
  const Result found = connection.Query(R"(
      SELECT c.relnamespace::regnamespace::text, quote_ident(c.relname), a.attname::text,
             (SELECT typname::text FROM pg_type
              WHERE oid = coalesce(nullif(t.typbasetype, 0), t.oid))
      FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
      WHERE c.oid = to_regclass($1) AND a.attgenerated = '')",
                                        {name});
  if (found.size() == 0) return {};
  std::map<std::string_view, std::string_view> types;
  for (int row = 0; row < found.size(); ++row) types[found.Bytes(row, 2)] = found.Bytes(row, 3);

  Table table;
  table.schema_ = found.Bytes(0, 0);
  table.name_ = table.schema_ + "." + std::string(found.Bytes(0, 1));
  table.columns_ = columns;
  std::string& missing = table.missing_columns_;
  for (const auto& [column, type] : columns) {
    const auto actual = types.find(column);
    const bool has_it = actual != types.end();
    const bool fits =
        has_it ? actual->second == type || (actual->second == "varchar" && type == "text")
               : !IsAmong(column, required);
    if (!fits) {
      throw DatabaseError("42804", "the table " + table.name_ + " needs a column \"" +
                                       std::string(column) + "\" of type " + std::string(type));
    }
    table.has_column_.push_back(has_it);
    if (!has_it) missing.append(missing.empty() ? "" : ", ").append(column);
  }
  return table;
}

Table Table::OfSignal(Connection& connection, Signal signal) {
  const auto find = [&] {
    return signal == Signal::kLogs
               ? Find(connection, "otel_logs", LogColumns(), {"timestamp", "body"})
           : signal == Signal::kTraces
               ? Find(connection, "otel_traces", SpanColumns(), {"timestamp", "span_id"})
               : Find(connection, "otel_samples", SampleColumns(), {"time", "series_id", "value"});
  };
  return FindOrCreate(
      find, [&] { CallExtension(connection, "SELECT columnar.create_telemetry_tables()"); });
}

Table Table::OfLogs(Connection& connection, const std::string& name) {
  return FindOrCreate(
      [&] {
        return Find(connection, name, LogColumns(), {"timestamp", "body"});
      },
      [&] { CallExtension(connection, "SELECT columnar.create_log_table($1)", {name}); });
}

Table Table::OfExistingLogs(Connection& connection, const std::string& name) {
  if (auto table = Find(connection, name, LogColumns(), {"timestamp", "body"})) return *table;
  throw DatabaseError("42P01", "there is no table " + name);
}

bool Table::Has(std::string_view column) const {
  return has_column_.at(std::ranges::find(columns_, column, &ColumnDefinition::name) -
                        columns_.begin());
}

void Table::BeginCopy(Connection& connection) const {
  if (!missing_columns_.empty()) {
    ReportRarely("not stored, as " + name_ + " has no such columns: " + missing_columns_);
  }
  std::string list;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (has_column_[i]) list.append(list.empty() ? "\"" : ", \"").append(columns_[i].name) += '"';
  }
  connection.BeginCopy("COPY " + name_ + " (" + list + ") FROM STDIN (FORMAT binary)");
}

void Table::SendRows(Connection& connection, std::string_view rows) const {
  if (missing_columns_.empty()) return connection.SendRows(rows);
  connection.SendRows(KeepColumns(rows, has_column_));
}

}  // namespace columnar::ingest
