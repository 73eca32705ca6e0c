#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/buffer.h"

namespace columnar {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

inline std::string_view ViewOf(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }

// Appends to a buffer what ByteReader reads.
class ByteWriter {
 public:
  explicit ByteWriter(Buffer<char>& out) : out_(out) {}

  size_t size() const { return out_.size(); }
  void Truncate(size_t size) { out_.resize(size); }

  // Adds `count` bytes for the caller to fill. The pointer lasts until the next write.
  char* Extend(size_t count) {
    out_.resize(out_.size() + count);
    return out_.end() - count;
  }

  void Byte(uint8_t value) { out_.push_back(static_cast<char>(value)); }
  void Bytes(std::string_view bytes) { out_.append(bytes.data(), bytes.size()); }

  template <typename T>
  void Fixed(T value) {
    std::memcpy(Extend(sizeof value), &value, sizeof value);
  }

  void Varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) Byte(value | 0x80);
    Byte(value);
  }

  void Signed(int64_t value) {
    Varint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63));
  }

  void Sized(std::string_view bytes) {
    Varint(bytes.size());
    Bytes(bytes);
  }

 private:
  Buffer<char>& out_;
};

}  // namespace columnar
