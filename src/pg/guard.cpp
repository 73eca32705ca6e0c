#include "pg/guard.h"

#include <new>

namespace columnar::pg {
namespace {

// Errors in flight live here, because unwinding may delete any other context. It is emptied when
// the next error arrives and none is in flight.
MemoryContext carrier_context = nullptr;
int errors_in_flight = 0;

MemoryContext CarrierContext() {
  // Reserved up front, so that an out-of-memory error can be carried too.
  constexpr Size kReserved = 8192;
  if (carrier_context == nullptr) {
    carrier_context =
        AllocSetContextCreate(TopMemoryContext, "columnar errors", kReserved, kReserved, kReserved);
  }
  if (errors_in_flight == 0) MemoryContextReset(carrier_context);
  return carrier_context;
}

// Puts back the caller's handler however a guarded call ends.
class HandlerScope {
 public:
  HandlerScope() = default;
  HandlerScope(const HandlerScope&) = delete;
  HandlerScope& operator=(const HandlerScope&) = delete;
  ~HandlerScope() { Restore(); }

  void Restore() const {
    PG_exception_stack = handler_;
    error_context_stack = callbacks_;
  }

 private:
  sigjmp_buf* handler_ = PG_exception_stack;
  ErrorContextCallback* callbacks_ = error_context_stack;
};

[[noreturn]] void RaiseError(int code, const char* message, const char* detail, const char* hint) {
  ereport(ERROR, errcode(code), errmsg_internal("%s", message),
          *detail != '\0' ? errdetail_internal("%s", detail) : 0,
          *hint != '\0' ? errhint("%s", hint) : 0);
}

// Goes through ereport, so that the error gets its CONTEXT lines and destinations as any other.
ErrorData* MakeErrorData(int code, const char* message, const char* detail, const char* hint) {
  try {
    Call([&] { RaiseError(code, message, detail, hint); });
  } catch (const PostgresError& error) {
    return error.data();
  }
  pg_unreachable();
}

}  // namespace

PostgresError::PostgresError(ErrorData* data) : data_(data) { ++errors_in_flight; }

PostgresError::PostgresError(const PostgresError& other) : PostgresError(other.data_) {}

PostgresError::~PostgresError() { --errors_in_flight; }

const char* PostgresError::what() const noexcept {
  return data_->message != nullptr ? data_->message : "unknown error";
}

void internal::RunCatchingErrors(void (*body)(void*), void* argument) {
  const HandlerScope scope;
  MemoryContext caller_context = CurrentMemoryContext;
  sigjmp_buf handler;
  if (sigsetjmp(handler, 0) == 0) {
    PG_exception_stack = &handler;
    body(argument);
    return;
  }
  scope.Restore();
  MemoryContextSwitchTo(CarrierContext());
  ErrorData* error = CopyErrorData();
  FlushErrorState();
  MemoryContextSwitchTo(caller_context);
  throw PostgresError(error);
}

ErrorData* internal::DescribeCurrentException() noexcept {
  try {
    throw;
  } catch (const PostgresError& error) {
    return error.data();
  } catch (const Error& error) {
    return MakeErrorData(error.errcode(), error.what(), error.detail().c_str(),
                         error.hint().c_str());
  } catch (const std::bad_alloc&) {
    return MakeErrorData(ERRCODE_OUT_OF_MEMORY, "out of memory", "", "");
  } catch (const std::exception& error) {
    return MakeErrorData(ERRCODE_INTERNAL_ERROR, error.what(), "", "");
  } catch (...) {
    return MakeErrorData(ERRCODE_INTERNAL_ERROR, "unknown C++ exception", "", "");
  }
}

void Report(int level, const std::string& message, const std::string& detail,
            const std::string& hint) {
  Call([&] {
    ereport(level, errmsg_internal("%s", message.c_str()),
            detail.empty() ? 0 : errdetail_internal("%s", detail.c_str()),
            hint.empty() ? 0 : errhint("%s", hint.c_str()));
  });
}

}  // namespace columnar::pg
