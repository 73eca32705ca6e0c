#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace columnar {

// Raises kDataCorrupted. `problem` is a sentence, for the error's detail.
[[noreturn]] void ThrowDamaged(const char* problem);

inline void CheckIntact(bool condition, const char* problem) {
  if (!condition) [[unlikely]] {
    ThrowDamaged(problem);
  }
}

template <typename T>
T LoadUnaligned(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// Reads what ByteWriter wrote, and raises kDataCorrupted rather than pass the end.
class ByteReader {
 public:
  // Stops a decoder that calls itself before damaged input can exhaust the stack.
  class Nesting {
   public:
    explicit Nesting(ByteReader& reader) : reader_(reader) {
      CheckIntact(reader_.depth_ < kMaxDepth, "Encodings are nested too deeply.");
      ++reader_.depth_;
    }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --reader_.depth_; }

   private:
    static constexpr int kMaxDepth = 24;
    ByteReader& reader_;
  };

  // `max_decoded_bytes` bounds what the bytes may claim to expand to.
  explicit ByteReader(std::string_view bytes, uint32_t max_decoded_bytes = UINT32_MAX)
      : rest_(bytes), max_decoded_bytes_(max_decoded_bytes) {}

  void CheckDecodedSize(uint64_t bytes) const {
    CheckIntact(bytes <= max_decoded_bytes_, "Values are larger than their block.");
  }

  size_t remaining() const { return rest_.size(); }
  void ExpectEnd() const { CheckIntact(rest_.empty(), "Bytes are left over after decoding."); }

  std::string_view Bytes(size_t count) {
    CheckIntact(count <= rest_.size(), "The data ends too soon.");
    const std::string_view bytes(rest_.data(), count);
    rest_.remove_prefix(count);
    return bytes;
  }

  uint8_t Byte() { return Bytes(1)[0]; }

  template <typename T>
  T Fixed() {
    return LoadUnaligned<T>(Bytes(sizeof(T)).data());
  }

  uint64_t Varint() {
    if (!rest_.empty() && static_cast<uint8_t>(rest_[0]) < 0x80) return Byte();
    return LongVarint();
  }

  uint64_t VarintUpTo(uint64_t limit) {
    const uint64_t value = Varint();
    CheckIntact(value <= limit, "A count or size is out of range.");
    return value;
  }

  int64_t Signed() {
    const uint64_t value = Varint();
    return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
  }

  std::string_view Sized() { return Bytes(Varint()); }

  // A reader of the next Sized(), under the same limits.
  ByteReader Part() {
    ByteReader part = *this;
    part.rest_ = Sized();
    return part;
  }

 private:
  uint64_t LongVarint();

  std::string_view rest_;
  uint32_t max_decoded_bytes_;
  int depth_ = 0;
};

}  // namespace columnar
