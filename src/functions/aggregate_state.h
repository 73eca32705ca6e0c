// What our aggregates share: their memory, and the framing of their serialised states.
//
// Continuous views store these states, so they are a disk format: a byte for the kind of state,
// a byte for its version, its fields, and a checksum of all that. Fixed-width numbers are
// big-endian, and a varint has seven bits a byte, the lowest first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "pg/postgres.h"

namespace columnar {

enum class PackedKind : uint8_t {
  kTimedValue = 1,
  kDistinctSketch = 2,
  kPercentileSketch = 3,
  kCounterSamples = 4,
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

class PackedWriter {
 public:
  explicit PackedWriter(PackedKind kind);

  void Byte(uint8_t value) { pq_sendint8(&buffer_, value); }
  void Fixed(uint64_t value) { pq_sendint64(&buffer_, value); }
  void Float(double value) { pq_sendfloat8(&buffer_, value); }
  void Varint(uint64_t value);
  void Bytes(std::string_view bytes);

  // The bytea, in the current memory context.
  Datum Finish();

 private:
  StringInfoData buffer_;
};

// Every read throws rather than pass the end. A good checksum proves nothing about a state that
// somebody made up, so callers Require() whatever they rely on.
class PackedReader {
 public:
  PackedReader(Datum bytes, PackedKind kind);

  uint8_t Byte() { return static_cast<uint8_t>(Bytes(1)[0]); }
  uint64_t Fixed();
  double Float();
  uint64_t Varint();
  std::string_view Bytes(size_t count);

  size_t remaining() const { return rest_.size(); }
  static void Require(bool condition);

 private:
  std::string_view rest_;
};

}  // namespace columnar
