// The framing of our aggregates' serialised states.
//
// Continuous views store these, so they are a disk format: a byte for the kind of state, a byte for
// its version, its fields, and a checksum of all that. Fixed-width numbers are big-endian, and a
// varint has seven bits a byte, the lowest first.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/byte_writer.h"

namespace columnar {

enum class PackedKind : uint8_t {
  kTimedValue = 1,
  kDistinctSketch = 2,
  kPercentileAtFraction = 3,
  kCounterSamples = 4,
  kPercentileSketch = 5,
  kRangeSamples = 6,
  kHistogramBuckets = 7,
};

class PackedWriter {
 public:
  // Appends to `out`.
  PackedWriter(PackedKind kind, Buffer<char>& out);

  void Byte(uint8_t value) { writer_.Byte(value); }
  void Fixed(uint64_t value) { writer_.Fixed(__builtin_bswap64(value)); }
  void Float(double value) { Fixed(std::bit_cast<uint64_t>(value)); }
  void Varint(uint64_t value) { writer_.Varint(value); }
  void Bytes(std::string_view bytes) { writer_.Bytes(bytes); }

  void Finish();

 private:
  Buffer<char>& out_;
  ByteWriter writer_;
  size_t start_;
};

// Every read throws rather than pass the end. A good checksum proves nothing about a state that
// somebody made up, so callers Require() whatever they rely on.
class PackedReader {
 public:
  PackedReader(std::string_view bytes, PackedKind kind);

  uint8_t Byte() { return static_cast<uint8_t>(Bytes(1)[0]); }
  uint64_t Fixed();
  double Float() { return std::bit_cast<double>(Fixed()); }
  uint64_t Varint();
  std::string_view Bytes(size_t count);

  size_t remaining() const { return rest_.size(); }
  static void Require(bool condition);

 private:
  std::string_view rest_;
};

// A State has kPackedKind, Write(PackedWriter&) and Read(PackedReader&, StateMemory&). Only one
// that is not empty is ever packed.
template <typename State>
void PackState(State& state, Buffer<char>& out) {
  COLUMNAR_ASSERT(!state.IsEmpty());
  PackedWriter writer(State::kPackedKind, out);
  state.Write(writer);
  writer.Finish();
}

template <typename State>
State UnpackState(std::string_view bytes, auto& memory) {
  PackedReader reader(bytes, State::kPackedKind);
  State state;
  state.Read(reader, memory);
  PackedReader::Require(reader.remaining() == 0);
  return state;
}

}  // namespace columnar
