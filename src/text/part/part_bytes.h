#pragma once

// Coded numbers, and reading an index part's bytes in place.

#include <cstdint>
#include <span>
#include <string_view>

#include "base/byte_reader.h"
#include "base/byte_writer.h"

namespace columnar::part {

[[noreturn]] void ThrowDamaged(const char* what);

inline constexpr uint32_t kMaxCodedValue = (1 << 27) - 1;

// Exponential Golomb codes, of the order that suits the values. Unlike a common width, they let the
// odd large gap between runs of neighbours cost only itself.
void PutCodes(Buffer<char>& out, std::span<const uint32_t> values);

// Reads bytes that lie in a Buffer, whose slack it relies on. Throws at their end.
class Input {
 public:
  Input() = default;
  explicit Input(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool empty() const { return at_ == end_; }
  std::string_view rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }

  const char* Take(uint64_t bytes) {
    if (bytes > static_cast<size_t>(end_ - at_)) ThrowDamaged("a field runs past its end");
    return std::exchange(at_, at_ + bytes);
  }
  uint8_t TakeByte() { return *Take(1); }

  uint64_t TakeVarint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = TakeByte();
      value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
    ThrowDamaged("a number is too long");
  }

  // Fills `values` with what PutCodes wrote.
  void TakeCodes(std::span<uint32_t> values);

 private:
  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace columnar::part
