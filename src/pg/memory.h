#pragma once

#include <new>
#include <utility>

#include "pg/guard.h"

namespace columnar::pg {

// Makes an object that is destroyed when `context` is reset or deleted, as it is on abort too. The
// destructor therefore must not call PostgreSQL.
template <typename T, typename... Arguments>
T* NewInContext(MemoryContext context, Arguments&&... arguments) {
  auto* callback = static_cast<MemoryContextCallback*>(
      Call([&] { return MemoryContextAlloc(context, sizeof(MemoryContextCallback)); }));
  T* object = new T(std::forward<Arguments>(arguments)...);
  callback->func = [](void* pointer) { delete static_cast<T*>(pointer); };
  callback->arg = object;
  MemoryContextRegisterResetCallback(context, callback);
  return object;
}

// Makes `context` current for a scope.
class ContextScope {
 public:
  explicit ContextScope(MemoryContext context) : previous_(MemoryContextSwitchTo(context)) {}
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() { MemoryContextSwitchTo(previous_); }

 private:
  MemoryContext previous_;
};

// A child of the current context that is current for a scope, and deleted at its end.
class ScratchContext {
 public:
  ScratchContext()
      : context_(Call([] {
          return AllocSetContextCreate(CurrentMemoryContext, "columnar scratch",
                                       ALLOCSET_DEFAULT_SIZES);
        })),
        previous_(MemoryContextSwitchTo(context_)) {}
  ScratchContext(const ScratchContext&) = delete;
  ScratchContext& operator=(const ScratchContext&) = delete;
  ~ScratchContext() {
    MemoryContextSwitchTo(previous_);
    MemoryContextDelete(context_);
  }

  void Reset() { MemoryContextReset(context_); }

 private:
  MemoryContext context_;
  MemoryContext previous_;
};

}  // namespace columnar::pg
