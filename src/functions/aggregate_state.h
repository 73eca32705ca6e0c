// Runs the states of src/summary as PostgreSQL's aggregates.
#pragma once

#include <new>
#include <string_view>

#include "pg/guard.h"
#include "summary/packed_state.h"
#include "summary/state_memory.h"

namespace columnar {

// Throws, and never jumps. States live in a memory context so that a hash aggregate can count them.
class ContextMemory final : public StateMemory {
 public:
  explicit ContextMemory(MemoryContext context) : context_(context) {}

 private:
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* pointer, size_t bytes, size_t alignment) override;
  bool do_is_equal(const StateMemory& other) const noexcept override { return this == &other; }

  MemoryContext context_;
};

// Where a state must live. Throws unless the function was called as part of an aggregate.
MemoryContext AggregateMemory(FunctionCallInfo fcinfo);

// The `internal` argument at `index`, or null.
template <typename State>
State* StateArgument(FunctionCallInfo fcinfo, int index) {
  return PG_ARGISNULL(index) ? nullptr : reinterpret_cast<State*>(PG_GETARG_POINTER(index));
}

inline Datum StateResult(FunctionCallInfo fcinfo, void* state) {
  fcinfo->isnull = state == nullptr;
  return PointerGetDatum(state);
}

// The detoasted contents of a varlena argument. Jumps.
std::string_view BytesArgument(FunctionCallInfo fcinfo, int index);
// A varlena in the current memory context. Throws.
Datum VarlenaResult(const Buffer<char>& bytes);

// The body of a transition function: change(state, memory), unless an argument is NULL. So a state
// is null for as long as it would be empty. `change` must not jump.
template <typename State>
Datum AddRow(FunctionCallInfo fcinfo, auto change) {
  auto* state = StateArgument<State>(fcinfo, 0);
  for (int i = 1; i < PG_NARGS(); ++i) {
    if (PG_ARGISNULL(i)) return StateResult(fcinfo, state);
  }
  ContextMemory memory(AggregateMemory(fcinfo));
  if (state == nullptr) state = new (AllocateIn<State>(memory, 1)) State();
  change(*state, memory);
  PG_RETURN_POINTER(state);
}

template <typename State>
Datum CombineStates(FunctionCallInfo fcinfo) {
  return AddRow<State>(fcinfo, [&](State& state, StateMemory& memory) {
    state.Merge(*StateArgument<State>(fcinfo, 1), memory);
  });
}

template <typename State>
Datum SerializeState(FunctionCallInfo fcinfo) {
  Buffer<char> bytes;
  PackState(*StateArgument<State>(fcinfo, 0), bytes);
  return VarlenaResult(bytes);
}

// In the current memory context.
template <typename State>
State* UnpackArgument(FunctionCallInfo fcinfo, int index) {
  if (PG_ARGISNULL(index)) return nullptr;
  const std::string_view bytes = BytesArgument(fcinfo, index);
  ContextMemory memory(CurrentMemoryContext);
  return new (AllocateIn<State>(memory, 1)) State(UnpackState<State>(bytes, memory));
}

}  // namespace columnar

// Defines prefix_combine, prefix_serialize and prefix_deserialize.
#define COLUMNAR_STATE_FUNCTIONS(prefix, State)                                       \
  COLUMNAR_SQL_FUNCTION(prefix##_combine) { return CombineStates<State>(fcinfo); }    \
  COLUMNAR_SQL_FUNCTION(prefix##_serialize) { return SerializeState<State>(fcinfo); } \
  COLUMNAR_SQL_FUNCTION(prefix##_deserialize) {                                       \
    PG_RETURN_POINTER(UnpackArgument<State>(fcinfo, 0));                              \
  }
