#include "storage/tail_pack.h"

#include <lz4.h>

#include <bit>

#include "base/assertion.h"
#include "base/byte_reader.h"

namespace columnar {
namespace {

struct PackHeader {
  uint16_t marker;  // where a record has its count of values
  uint16_t rows;
  uint16_t plain_bytes;
};

using PackedLength = uint16_t;

constexpr uint16_t kPackMarker = UINT16_MAX;
constexpr size_t kMinPackRows = 4;
// Fetching one row decompresses all of its pack.
constexpr size_t kMaxPlainPackBytes = size_t{32} << 10;

size_t HeldBytesFor(size_t rows) { return (rows + 7) / 8; }

template <typename T>
void AppendPackField(T value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

bool IsPack(std::string_view record) {
  return record.size() >= sizeof kPackMarker &&
         LoadUnaligned<uint16_t>(record.data()) == kPackMarker;
}

size_t AppendPack(std::span<const std::string_view> records, size_t most_bytes, std::string& out) {
  COLUMNAR_ASSERT(records.size() <= kMaxPackRows);
  if (records.size() < kMinPackRows) return 0;
  std::string plain;
  size_t rows = 0;
  for (; rows < records.size(); ++rows) {
    if (plain.size() + sizeof(PackedLength) + records[rows].size() > kMaxPlainPackBytes) break;
    AppendPackField(static_cast<PackedLength>(records[rows].size()), plain);
    plain += records[rows];
  }
  if (rows < kMinPackRows) return 0;

  std::string compressed(most_bytes - sizeof(PackHeader) - HeldBytesFor(rows), '\0');
  int taken = static_cast<int>(plain.size());
  compressed.resize(LZ4_compress_destSize(plain.data(), compressed.data(), &taken,
                                          static_cast<int>(compressed.size())));
  // The row in which the room ended is left for the next pack.
  for (size_t end = plain.size(); end > static_cast<size_t>(taken);) {
    end -= sizeof(PackedLength) + records[--rows].size();
  }
  if (rows < kMinPackRows) return 0;
  AppendPackField(
      PackHeader{kPackMarker, static_cast<uint16_t>(rows), static_cast<uint16_t>(taken)}, out);
  out.append(rows / 8, '\xFF');
  if (rows % 8 != 0) out.push_back(static_cast<char>((1 << rows % 8) - 1));
  out += compressed;
  return rows;
}

TailPack::TailPack(std::string_view bytes) {
  ByteReader in(bytes);
  const auto header = in.Fixed<PackHeader>();
  CheckIntact(header.rows <= kMaxPackRows, "A pack has too many rows.");
  rows_ = header.rows;
  plain_bytes_ = header.plain_bytes;
  held_ = in.Bytes(HeldBytesFor(rows_));
  compressed_ = in.Bytes(in.remaining());
}

bool TailPack::Holds(size_t row) const {
  return row < rows_ && (held_[row / 8] >> row % 8 & 1) != 0;
}

size_t TailPack::CountHeld() const {
  size_t count = 0;
  for (const char bits : held_) count += std::popcount(static_cast<uint8_t>(bits));
  return count;
}

void TailPack::Remove(std::span<char> bytes, size_t row) {
  char& bits = bytes[sizeof(PackHeader) + row / 8];
  bits = static_cast<char>(bits & ~(1 << row % 8));
}

void TailPack::Unpack(std::string& storage, std::vector<std::string_view>& records) const {
  if (storage.size() < plain_bytes_) storage.resize(plain_bytes_);
  const int size = static_cast<int>(plain_bytes_);
  CheckIntact(LZ4_decompress_safe(compressed_.data(), storage.data(),
                                  static_cast<int>(compressed_.size()), size) == size,
              "A pack does not decompress to its size.");
  ByteReader in(std::string_view(storage).substr(0, plain_bytes_));
  records.resize(rows_);
  for (std::string_view& record : records) record = in.Bytes(in.Fixed<PackedLength>());
}

}  // namespace columnar
