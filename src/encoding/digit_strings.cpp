#include "encoding/digit_strings.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "encoding/integers.h"

namespace columnar {
namespace {

// The most that cannot overflow 64 bits, and the most that 64 bits can need.
constexpr size_t kMaxParsedDigits = 19;
constexpr size_t kMaxFormattedDigits = 20;
constexpr uint64_t kEightZeros = 0x3030303030303030;

// The value of each digit, in a byte of its own and the first lowest, for a number below 10^8.
constexpr uint64_t SpreadEightDigits(uint64_t number) {
  const uint64_t fours = number / 10000 | number % 10000 << 32;
  const uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
  const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;
  return tens | (twos - 10 * tens) << 8;
}

// The same for four digits. Most numbers in log lines are parts of times, addresses and the like.
constexpr size_t kSmallDigits = 4;
constexpr auto kSmallNumbers = [] {
  std::array<uint32_t, 10000> digits{};
  for (uint32_t number = 0; number < digits.size(); ++number) {
    digits[number] = SpreadEightDigits(number) >> 32;
  }
  return digits;
}();

// Writes up to kMaxFormattedDigits bytes, and returns how many of them count.
size_t FormatPadded(uint64_t number, size_t width, char* out) {
  if (number < 100'000'000 && width <= 8) {
    const uint64_t digits = SpreadEightDigits(number);
    const size_t dropped = std::min<size_t>(std::countr_zero(digits) / 8, 8 - width);
    const uint64_t text = (digits + kEightZeros) >> (8 * dropped);
    std::memcpy(out, &text, sizeof text);
    return 8 - dropped;
  }
  char text[kMaxFormattedDigits];
  const size_t length = std::to_chars(text, std::end(text), number).ptr - text;
  const size_t zeros = std::max(width, length) - length;
  std::copy_n(text, length, std::fill_n(out, zeros, '0'));
  return zeros + length;
}

bool ParseDigits(std::string_view text, int64_t& out) {
  if (text.empty() || text.size() > kMaxParsedDigits) return false;
  if (text.size() <= 8) {
    uint64_t digits = (LoadWithSlack<uint64_t>(text.data()) ^ kEightZeros)
                      << (64 - 8 * text.size());
    if (((digits | (digits + 0x7676767676767676)) & 0x8080808080808080) != 0) return false;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    out = static_cast<uint32_t>(digits * 10000 + (digits >> 32));
    return true;
  }
  uint64_t number = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end) return false;
  out = static_cast<int64_t>(number);
  return true;
}

}  // namespace

bool TryEncodeDigits(StringList values, Encoder& out) {
  Buffer<int64_t> numbers(values.size());
  size_t width = kMaxParsedDigits;
  size_t longest_padded = 0;
  for (uint32_t i = 0; i < values.size(); ++i) {
    const std::string_view text = values[i];
    if (!ParseDigits(text, numbers[i])) return false;
    width = std::min(width, text.size());
    longest_padded = std::max(longest_padded, text[0] == '0' ? text.size() : 0);
  }
  if (longest_padded > width) return false;
  out.Begin(Encoding::kDigits);
  out.Byte(width);
  EncodeIntegers(numbers, out);
  return true;
}

void DecodeDigits(ByteReader& in, uint32_t count, Wanted wanted, Column& out) {
  const size_t width = in.Byte();
  CheckIntact(width >= 1 && width <= kMaxParsedDigits, "Digits have an impossible width.");
  Buffer<int64_t> numbers;
  DecodeIntegers(in, count, numbers);
  wanted.Keep(numbers);
  out.offsets.resize(numbers.size() + 1);
  out.bytes.resize(numbers.size() * kMaxFormattedDigits);
  uint32_t* offset = out.offsets.data();
  char* text = out.bytes.data();
  uint32_t end = *offset++ = 0;
  for (const int64_t number : numbers) {
    if (static_cast<uint64_t>(number) >= kSmallNumbers.size() || width > kSmallDigits) {
      *offset++ = end += FormatPadded(number, width, text + end);
      continue;
    }
    const uint32_t digits = kSmallNumbers[number];
    const size_t dropped = std::min<size_t>(std::countr_zero(digits) / 8, kSmallDigits - width);
    const uint32_t shown = (digits + static_cast<uint32_t>(kEightZeros)) >> (8 * dropped);
    std::memcpy(text + end, &shown, sizeof shown);
    *offset++ = end += kSmallDigits - dropped;
  }
  out.bytes.resize(end);
}

}  // namespace columnar
