#include "ingest/database/connection.h"

#include <cctz/time_zone.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>

#include "ingest/records/ascii.h"
#include "ingest/records/copy_rows.h"

namespace columnar::ingest {
namespace {

constexpr const char* kConnectionFailure = "08006";

// A later keyword overrides what the connection string in the first one says.
template <typename Call>
auto WithKeywords(const ConnectionOptions& options, Call call) {
  const std::array<const char*, 10> keywords = {"connect_timeout",
                                                "dbname",
                                                "host",
                                                "port",
                                                "user",
                                                "password",
                                                "dbname",
                                                "client_encoding",
                                                "fallback_application_name",
                                                nullptr};
  // libpq expands the first dbname that is not empty, so a plain name must not be that one.
  const std::string database = options.database.empty() ? "dbname=''" : options.database;
  const std::array<const char*, 10> values = {
      "5",
      options.database.empty() && options.database_name.empty() ? "" : database.c_str(),
      options.host.c_str(),
      options.port.c_str(),
      options.user.c_str(),
      options.password.c_str(),
      options.database_name.c_str(),
      "UTF8",
      "columnar-ingest",
      nullptr};
  return call(keywords.data(), values.data(), 1);
}

// libpq gives the SQLSTATE of a failure to connect only within its verbose message.
DatabaseError FailureToConnect(std::string message) {
  std::string sqlstate = kConnectionFailure;
  for (size_t at = 0; (at = message.find(":  ", at)) != std::string::npos;) {
    at += 3;
    const std::string code = message.substr(at, 5);
    const bool is_code = message.compare(at + code.size(), 2, ": ") == 0 && IsDigit(code[0]);
    if (!is_code) continue;
    sqlstate = code;
    message.erase(at, code.size() + 2);
  }
  return {sqlstate, std::string(Trimmed(message.substr(0, message.rfind("\nLOCATION:"))))};
}

DatabaseError ErrorOf(const PGresult* result) {
  const char* sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (sqlstate == nullptr) {
    return {kConnectionFailure, std::string(Trimmed(PQresultErrorMessage(result)))};
  }
  // The detail would repeat the row.
  std::string message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (const char* hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT)) {
    message.append(". ").append(hint);
  }
  return {sqlstate, message};
}

}  // namespace

std::string DatabaseNameOf(const ConnectionOptions& options) {
  const std::unique_ptr<PGconn, void (*)(PGconn*)> started(
      WithKeywords(options, PQconnectStartParams), PQfinish);
  const char* name = PQdb(started.get());
  if (name == nullptr) throw FailureToConnect(PQerrorMessage(started.get()));
  return name;
}

bool AcceptsConnections(const ConnectionOptions& options) {
  return WithKeywords(options, PQpingParams) == PQPING_OK;
}

bool DatabaseError::is_about_rows() const {
  return IsAmong(std::string_view(sqlstate_).substr(0, 2), {"22", "23", "44", "54", "P0"});
}

bool DatabaseError::is_passing() const {
  return IsAmong(std::string_view(sqlstate_).substr(0, 2), {"08", "25", "40", "53", "57"}) ||
         sqlstate_ == "55P03";
}

Result::Result(pg_result* result) : result_(result, PQclear) {}
int Result::size() const { return PQntuples(get()); }
bool Result::IsNull(int row, int column) const { return PQgetisnull(get(), row, column) != 0; }

std::string_view Result::Bytes(int row, int column) const {
  return {PQgetvalue(get(), row, column), static_cast<size_t>(PQgetlength(get(), row, column))};
}

int64_t Result::BigInt(int row, int column) const {
  const std::string_view bytes = Bytes(row, column);
  if (bytes.size() != sizeof(int64_t)) throw DatabaseError("42804", "a column has the wrong type");
  return LoadBigEndian<int64_t>(bytes.data());
}

std::string TimeText(int64_t unix_micros) {
  using Micros = std::chrono::microseconds;
  return cctz::format("%E4Y-%m-%dT%H:%M:%E*SZ", cctz::time_point<Micros>(Micros(unix_micros)),
                      cctz::utc_time_zone());
}

void ArrayText::Add(std::string_view element) {
  text_ += text_.size() > 1 ? ",\"" : "\"";
  for (const char c : element) {
    if (c == '"' || c == '\\') text_ += '\\';
    text_ += c;
  }
  text_ += '"';
}

Connection::Connection(const ConnectionOptions& options, Clock::time_point deadline)
    : connection_(nullptr, PQfinish), deadline_(deadline) {
  Open(options);
  PQsetnonblocking(connection_.get(), 1);
  // The first ends a backend that we have given up on. With the second, a commit is on disk unless
  // the user has asked otherwise for this very program.
  Execute(R"(
      SET client_min_messages = warning;
      SET default_transaction_isolation = 'read committed';
      SET client_connection_check_interval = '1s';
      SELECT set_config(name, 'local', false) FROM pg_settings
      WHERE name = 'synchronous_commit' AND setting = 'off' AND source <> 'client')");
}

void Connection::Open(const ConnectionOptions& options) {
  connection_.reset(WithKeywords(options, PQconnectStartParams));
  PGconn* connection = connection_.get();
  if (connection == nullptr) throw std::bad_alloc();
  PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
  auto state =
      PQstatus(connection) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
  for (; state != PGRES_POLLING_OK; state = PQconnectPoll(connection)) {
    if (state == PGRES_POLLING_FAILED) throw FailureToConnect(PQerrorMessage(connection));
    Wait(state == PGRES_POLLING_READING ? POLLIN : POLLOUT);
  }
  PQsetErrorVerbosity(connection, PQERRORS_TERSE);
}

bool Connection::used_password() const { return PQconnectionUsedPassword(connection_.get()) != 0; }

void Connection::ThrowLost() const {
  throw DatabaseError(kConnectionFailure, std::string(Trimmed(PQerrorMessage(connection_.get()))));
}

void Connection::Wait(short events) {
  pollfd socket{PQsocket(connection_.get()), events, 0};
  if (socket.fd < 0) ThrowLost();
  constexpr int kStepMillis = 100;
  while (Clock::now() < deadline_) {
    if (poll(&socket, 1, kStepMillis) > 0) return;
  }
  throw DatabaseError(kConnectionFailure, "the database did not answer in time");
}

void Connection::Flush() {
  for (int unsent; (unsent = PQflush(connection_.get())) != 0;) {
    if (unsent < 0) ThrowLost();
    Wait(POLLIN | POLLOUT);
    if (PQconsumeInput(connection_.get()) == 0) ThrowLost();
  }
}

Result Connection::NextResult() {
  while (PQisBusy(connection_.get()) != 0) {
    Wait(POLLIN);
    if (PQconsumeInput(connection_.get()) == 0) ThrowLost();
  }
  return Result(PQgetResult(connection_.get()));
}

Result Connection::LastResult(const std::function<void(const Result&)>& visit_row) {
  Flush();
  Result last(nullptr);
  for (Result next = NextResult(); next.get() != nullptr; next = NextResult()) {
    const ExecStatusType status = PQresultStatus(next.get());
    if (status == PGRES_COPY_IN) return next;
    if (status == PGRES_SINGLE_TUPLE) visit_row(next);
    if (last.get() == nullptr || PQresultStatus(last.get()) != PGRES_FATAL_ERROR)
      last = std::move(next);
  }
  if (last.get() == nullptr) ThrowLost();
  if (PQresultStatus(last.get()) == PGRES_FATAL_ERROR) throw ErrorOf(last.get());
  return last;
}

Result Connection::Execute(const std::string& statements) {
  if (PQsendQuery(connection_.get(), statements.c_str()) == 0) ThrowLost();
  return LastResult();
}

void Connection::Send(const std::string& statement, const Parameters& parameters) {
  std::vector<const char*> values;
  values.reserve(parameters.size());
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  constexpr int kBinary = 1;
  if (PQsendQueryParams(connection_.get(), statement.c_str(), static_cast<int>(values.size()),
                        nullptr, values.data(), nullptr, nullptr, kBinary) == 0) {
    ThrowLost();
  }
}

Result Connection::Query(const std::string& statement, const Parameters& parameters) {
  Send(statement, parameters);
  return LastResult();
}

void Connection::ForEachRow(const std::string& statement, const Parameters& parameters,
                            const std::function<void(const Result&)>& visit) {
  Send(statement, parameters);
  PQsetSingleRowMode(connection_.get());
  LastResult(visit);
}

void Connection::BeginCopy(const std::string& statement) {
  using namespace std::string_view_literals;
  Execute(statement);
  SendRows("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv);
}

void Connection::SendRows(std::string_view rows) {
  // libpq copies what it cannot send at once.
  constexpr size_t kPieceBytes = size_t{128} << 10;
  for (size_t at = 0; at < rows.size(); at += kPieceBytes) {
    const std::string_view piece = rows.substr(at, kPieceBytes);
    if (PQputCopyData(connection_.get(), piece.data(), static_cast<int>(piece.size())) != 1) {
      ThrowLost();
    }
    Flush();
  }
}

void Connection::EndCopy() {
  SendRows("\xFF\xFF");
  if (PQputCopyEnd(connection_.get(), nullptr) != 1) ThrowLost();
  LastResult();
}

}  // namespace columnar::ingest
