#pragma once

// The error bridge. No longjmp may cross a live destructor, and no exception a PostgreSQL frame:
//
//   pg::Call([&] { return table_open(oid, lock); })   around calls into PostgreSQL
//   pg::Entry([&] { ... })                            around everything that PostgreSQL calls
//
// Code under Entry with no live destructor may call PostgreSQL directly, as C does.

#include <exception>
#include <memory>
#include <type_traits>

#include "base/error.h"
#include "pg/postgres.h"

namespace columnar::pg {

// A PostgreSQL error on its way through C++ frames. Catch it only to roll back a (sub)transaction.
class PostgresError : public std::exception {
 public:
  explicit PostgresError(ErrorData* data);
  PostgresError(const PostgresError& other);
  PostgresError& operator=(const PostgresError&) = delete;
  ~PostgresError() override;

  const char* what() const noexcept override;
  ErrorData* data() const { return data_; }

 private:
  ErrorData* data_;
};

namespace internal {

void RunCatchingErrors(void (*body)(void*), void* argument);
// Describes the exception being handled. Never fails.
ErrorData* DescribeCurrentException() noexcept;

}  // namespace internal

// Runs `body`, turning a PostgreSQL error into an exception. While it calls PostgreSQL, `body`
// must hold no object with a destructor, temporaries included. It may throw. Guard a batch, not a
// value: this costs a sigsetjmp.
template <typename Body>
auto Call(Body&& body) {
  using Result = decltype(body());
  if constexpr (std::is_void_v<Result>) {
    auto* callable = &body;
    internal::RunCatchingErrors(
        [](void* pointer) { (**static_cast<decltype(callable)*>(pointer))(); }, &callable);
  } else {
    static_assert(std::is_trivially_destructible_v<Result>);
    Result result{};
    Call([&] { result = body(); });
    return result;
  }
}

// Runs `body`, turning any exception into a PostgreSQL error once the stack has unwound.
template <typename Body>
auto Entry(Body&& body) {
  ErrorData* error = nullptr;
  try {
    return body();
  } catch (...) {
    error = internal::DescribeCurrentException();
  }
  ReThrowError(error);
}

inline void CheckForInterrupts() {
  if (INTERRUPTS_PENDING_CONDITION()) Call([] { CHECK_FOR_INTERRUPTS(); });
}

// Sends a message below ERROR, such as a NOTICE.
void Report(int level, const std::string& message, const std::string& detail = {},
            const std::string& hint = {});

// For the destructor of a guard of a lock, pin or relation: while an exception unwinds, leave
// these to the abort, because ERROR has reset the interrupt hold-off count.
inline bool IsUnwinding() { return std::uncaught_exceptions() > 0; }

}  // namespace columnar::pg

// Defines a function that SQL can call; the body that follows runs under pg::Entry:
//   COLUMNAR_SQL_FUNCTION(columnar_verify) { PG_RETURN_VOID(); }
#define COLUMNAR_SQL_FUNCTION(name)                                                    \
  static Datum name##_body(FunctionCallInfo fcinfo);                                   \
  extern "C" [[gnu::visibility("default")]] const Pg_finfo_record* pg_finfo_##name() { \
    static const Pg_finfo_record record = {1};                                         \
    return &record;                                                                    \
  }                                                                                    \
  extern "C" [[gnu::visibility("default")]] Datum name(FunctionCallInfo fcinfo) {      \
    return ::columnar::pg::Entry([fcinfo] { return name##_body(fcinfo); });            \
  }                                                                                    \
  static Datum name##_body([[maybe_unused]] FunctionCallInfo fcinfo)

// For other entry points, such as a background worker's main function.
#define COLUMNAR_EXPORT extern "C" [[gnu::visibility("default")]]
