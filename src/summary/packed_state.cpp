#include "summary/packed_state.h"

#include "base/byte_reader.h"
#include "base/checksum.h"
#include "base/error.h"

namespace columnar {
namespace {

constexpr uint8_t kAggregateStateVersion = 1;

}  // namespace

PackedWriter::PackedWriter(PackedKind kind, Buffer<char>& out)
    : out_(out), writer_(out), start_(out.size()) {
  Byte(static_cast<uint8_t>(kind));
  Byte(kAggregateStateVersion);
}

void PackedWriter::Finish() {
  writer_.Fixed(__builtin_bswap32(Checksum(ViewOf(out_).substr(start_))));
}

PackedReader::PackedReader(std::string_view bytes, PackedKind kind) {
  Require(bytes.size() >= sizeof(uint32_t));
  rest_ = bytes.substr(0, bytes.size() - sizeof(uint32_t));
  Require(Checksum(rest_) ==
          __builtin_bswap32(LoadUnaligned<uint32_t>(bytes.data() + rest_.size())));
  Require(Byte() == static_cast<uint8_t>(kind));
  if (const int version = Byte(); version != kAggregateStateVersion) {
    throw Error(sqlstate::kFeatureNotSupported,
                Format("aggregate state has unsupported version %d", version))
        .Hint("It was written by a newer release of the extension.");
  }
}

uint64_t PackedReader::Fixed() {
  return __builtin_bswap64(LoadUnaligned<uint64_t>(Bytes(sizeof(uint64_t)).data()));
}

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
  if (!condition) throw Error(sqlstate::kDataCorrupted, "aggregate state is damaged");
}

}  // namespace columnar
