// counter_increase keeps every sample. A later one may fall between any two and reveal a reset, so
// no summary of a part could be combined with parts that overlap it in time.

#include <algorithm>
#include <span>

#include "functions/aggregate_state.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// In memory and serialised, this many stay under PostgreSQL's 1 GB limit on a value.
constexpr size_t kMostCounterSamples = 50'000'000;

struct CounterSample {
  int64_t time;
  double value;
};

// Samples of one instant count in rising order, which never invents a reset.
int CompareCounterSamples(const void* left, const void* right, void* /*context*/) {
  const auto* a = static_cast<const CounterSample*>(left);
  const auto* b = static_cast<const CounterSample*>(right);
  if (a->time != b->time) return a->time < b->time ? -1 : 1;
  return float8_cmp_internal(a->value, b->value);
}

struct CounterSamples {
  CounterSample* samples;
  size_t size;
  size_t capacity;

  // The state, made if it is null, with room for `more` samples.
  static CounterSamples* Reserve(CounterSamples* state, size_t more, MemoryContext memory) {
    if (state == nullptr) {
      state = static_cast<CounterSamples*>(MemoryContextAllocZero(memory, sizeof(CounterSamples)));
    }
    const size_t needed = state->size + more;
    if (needed <= state->capacity) return state;
    if (needed > kMostCounterSamples) {
      throw Error(ERRCODE_PROGRAM_LIMIT_EXCEEDED, "too many samples for counter_increase")
          .Detail(Format("A group can have at most %zu.", kMostCounterSamples))
          .Hint("Group by series, or by a shorter time bucket.");
    }
    const size_t capacity = std::clamp(state->capacity * 2, needed, kMostCounterSamples);
    const size_t bytes = capacity * sizeof(CounterSample);
    state->samples =
        static_cast<CounterSample*>(state->samples == nullptr ? MemoryContextAlloc(memory, bytes)
                                                              : repalloc(state->samples, bytes));
    state->capacity = capacity;
    return state;
  }

  std::span<const CounterSample> Sorted() const {
    qsort_interruptible(samples, size, sizeof(CounterSample), CompareCounterSamples, nullptr);
    return {samples, size};
  }
};

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_counter_add) {
  MemoryContext memory = AggregateMemory(fcinfo);
  auto* state = StateArgument<CounterSamples>(fcinfo, 0);
  if (!PG_ARGISNULL(1) && !PG_ARGISNULL(2)) {
    state = CounterSamples::Reserve(state, 1, memory);
    state->samples[state->size++] = {PG_GETARG_INT64(2), PG_GETARG_FLOAT8(1)};
  }
  return StateResult(fcinfo, state);
}

COLUMNAR_SQL_FUNCTION(columnar_counter_combine) {
  MemoryContext memory = AggregateMemory(fcinfo);
  auto* state = StateArgument<CounterSamples>(fcinfo, 0);
  if (const auto* other = StateArgument<CounterSamples>(fcinfo, 1)) {
    state = CounterSamples::Reserve(state, other->size, memory);
    std::copy_n(other->samples, other->size, state->samples + state->size);
    state->size += other->size;
  }
  return StateResult(fcinfo, state);
}

COLUMNAR_SQL_FUNCTION(columnar_counter_serialize) {
  const auto* state = StateArgument<CounterSamples>(fcinfo, 0);
  PackedWriter writer(PackedKind::kCounterSamples);
  writer.Varint(state->size);
  uint64_t time = 0;
  for (const CounterSample& sample : state->Sorted()) {
    CHECK_FOR_INTERRUPTS();
    writer.Varint(static_cast<uint64_t>(sample.time) - time);
    writer.Float(sample.value);
    time = sample.time;
  }
  return writer.Finish();
}

COLUMNAR_SQL_FUNCTION(columnar_counter_deserialize) {
  PackedReader reader(PG_GETARG_DATUM(0), PackedKind::kCounterSamples);
  const uint64_t size = reader.Varint();
  PackedReader::Require(size > 0 && size <= reader.remaining() / sizeof(double));
  CounterSamples* state = CounterSamples::Reserve(nullptr, size, CurrentMemoryContext);
  uint64_t time = 0;
  while (state->size < size) {
    CHECK_FOR_INTERRUPTS();
    time += reader.Varint();
    state->samples[state->size++] = {static_cast<int64_t>(time), reader.Float()};
  }
  PackedReader::Require(reader.remaining() == 0);
  PG_RETURN_POINTER(state);
}

COLUMNAR_SQL_FUNCTION(columnar_counter_final) {
  const auto* state = StateArgument<CounterSamples>(fcinfo, 0);
  if (state == nullptr) PG_RETURN_NULL();
  const std::span<const CounterSample> samples = state->Sorted();
  // One subtraction for each stretch between resets rounds less than one for each sample.
  double increase = 0;
  double start = samples.front().value;
  double previous = start;
  for (const CounterSample& sample : samples) {
    if (float8_lt(sample.value, previous)) {
      increase += previous - start;
      start = 0;
    }
    previous = sample.value;
  }
  PG_RETURN_FLOAT8(increase + (previous - start));
}

}  // namespace columnar
