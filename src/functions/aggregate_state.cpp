#include "functions/aggregate_state.h"

#include <cstring>

namespace columnar {

void* ContextMemory::do_allocate(size_t bytes, size_t alignment) {
  COLUMNAR_ASSERT(alignment <= MAXIMUM_ALIGNOF);
  void* pointer = MemoryContextAllocExtended(context_, bytes, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

void ContextMemory::do_deallocate(void* pointer, size_t /*bytes*/, size_t /*alignment*/) {
  pfree(pointer);
}

MemoryContext AggregateMemory(FunctionCallInfo fcinfo) {
  MemoryContext context = nullptr;
  if (AggCheckCallContext(fcinfo, &context) == 0) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                "aggregate support function called outside an aggregate");
  }
  return context;
}

std::string_view BytesArgument(FunctionCallInfo fcinfo, int index) {
  const bytea* bytes = PG_GETARG_BYTEA_PP(index);
  return {VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes)};
}

Datum VarlenaResult(const Buffer<char>& bytes) {
  auto* result = pg::Call([&] { return static_cast<bytea*>(palloc(VARHDRSZ + bytes.size())); });
  SET_VARSIZE(result, VARHDRSZ + bytes.size());
  std::memcpy(VARDATA(result), bytes.data(), bytes.size());
  return PointerGetDatum(result);
}

}  // namespace columnar
