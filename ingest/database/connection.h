#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct pg_conn;
struct pg_result;

namespace columnar::ingest {

using Clock = std::chrono::steady_clock;
inline constexpr Clock::time_point kNoDeadline = Clock::time_point::max();

// What is empty comes from libpq's environment.
struct ConnectionOptions {
  std::string database;  // A name, a connection string or a URI.
  std::string host;
  std::string port;
  std::string user;
  std::string password;
  std::string database_name;  // Overrides the one in `database`.
};

// libpq's default follows the user's name.
std::string DatabaseNameOf(const ConnectionOptions& options);
bool AcceptsConnections(const ConnectionOptions& options);

class DatabaseError : public std::runtime_error {
 public:
  DatabaseError(std::string sqlstate, const std::string& message)
      : std::runtime_error(message), sqlstate_(std::move(sqlstate)) {}

  const std::string& sqlstate() const { return sqlstate_; }
  // Sending the same rows again would fail again.
  bool is_about_rows() const;
  // The server is down, busy or read-only, and waiting may help.
  bool is_passing() const;

 private:
  std::string sqlstate_;
};

// Its values are in binary form.
class Result {
 public:
  explicit Result(pg_result* result);

  int size() const;
  bool IsNull(int row, int column) const;
  std::string_view Bytes(int row, int column) const;
  int64_t BigInt(int row, int column) const;
  bool Boolean(int row, int column) const { return Bytes(row, column)[0] != 0; }
  pg_result* get() const { return result_.get(); }

 private:
  std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
};

// As text. An empty string is a value like any other.
using Parameters = std::vector<std::string>;

// In ISO 8601 and UTC.
std::string TimeText(int64_t unix_micros);

// The text of an array, for a parameter.
class ArrayText {
 public:
  void Add(std::string_view element);
  void Add(int64_t element) { Add(std::to_string(element)); }
  std::string Closed() const { return text_ + '}'; }

 private:
  std::string text_ = "{";
};

// No call waits past the deadline. Every method throws DatabaseError.
class Connection {
 public:
  explicit Connection(const ConnectionOptions& options, Clock::time_point deadline = kNoDeadline);

  void set_deadline(Clock::time_point deadline) { deadline_ = deadline; }
  bool used_password() const;

  // Several statements, with no parameters. Returns the last one's result, as text.
  Result Execute(const std::string& statements);
  Result Query(const std::string& statement, const Parameters& parameters = {});
  // Holds one row at a time. If `visit` throws, the connection is of no more use.
  void ForEachRow(const std::string& statement, const Parameters& parameters,
                  const std::function<void(const Result&)>& visit);

  void BeginCopy(const std::string& statement);
  void SendRows(std::string_view rows);
  void EndCopy();

 private:
  void Open(const ConnectionOptions& options);
  void Send(const std::string& statement, const Parameters& parameters);
  void Wait(short events);
  void Flush();
  Result NextResult();
  Result LastResult(const std::function<void(const Result&)>& visit_row = nullptr);
  [[noreturn]] void ThrowLost() const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  Clock::time_point deadline_;
};

}  // namespace columnar::ingest
