#include "functions/aggregate_state.h"

#include <bit>

#include "base/checksum.h"
#include "base/error.h"

namespace columnar {
namespace {

constexpr uint8_t kAggregateStateVersion = 1;
constexpr size_t kStateChecksumSize = 4;

uint64_t BigEndianValue(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

}  // namespace

MemoryContext AggregateMemory(FunctionCallInfo fcinfo) {
  MemoryContext context = nullptr;
  if (AggCheckCallContext(fcinfo, &context) == 0) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                "aggregate support function called outside an aggregate");
  }
  return context;
}

PackedWriter::PackedWriter(PackedKind kind) {
  pq_begintypsend(&buffer_);
  Byte(static_cast<uint8_t>(kind));
  Byte(kAggregateStateVersion);
}

void PackedWriter::Varint(uint64_t value) {
  for (; value >= 0x80; value >>= 7) Byte(static_cast<uint8_t>(value | 0x80));
  Byte(static_cast<uint8_t>(value));
}

void PackedWriter::Bytes(std::string_view bytes) {
  appendBinaryStringInfo(&buffer_, bytes.data(), static_cast<int>(bytes.size()));
}

Datum PackedWriter::Finish() {
  pq_sendint32(&buffer_,
               Checksum({buffer_.data + VARHDRSZ, static_cast<size_t>(buffer_.len - VARHDRSZ)}));
  return PointerGetDatum(pq_endtypsend(&buffer_));
}

PackedReader::PackedReader(Datum bytes, PackedKind kind) {
  const bytea* state = DatumGetByteaPP(bytes);
  const std::string_view all(VARDATA_ANY(state), VARSIZE_ANY_EXHDR(state));
  Require(all.size() >= kStateChecksumSize);
  rest_ = all.substr(0, all.size() - kStateChecksumSize);
  Require(Checksum(rest_) == BigEndianValue(all.substr(rest_.size())));
  Require(Byte() == static_cast<uint8_t>(kind));
  if (const int version = Byte(); version != kAggregateStateVersion) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                Format("aggregate state has unsupported version %d", version))
        .Hint("It was written by a newer release of the extension.");
  }
}

uint64_t PackedReader::Fixed() { return BigEndianValue(Bytes(sizeof(uint64_t))); }

double PackedReader::Float() { return std::bit_cast<double>(Fixed()); }

uint64_t PackedReader::Varint() {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const uint8_t byte = Byte();
    Require(shift < 63 || byte <= 1);
    value |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
}

std::string_view PackedReader::Bytes(size_t count) {
  Require(count <= rest_.size());
  const std::string_view bytes = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return bytes;
}

void PackedReader::Require(bool condition) {
  if (!condition) throw Error(ERRCODE_DATA_CORRUPTED, "aggregate state is damaged");
}

}  // namespace columnar
