#include "text/part/part_bytes.h"

#include "base/error.h"

namespace columnar::part {

void ThrowDamaged(const char* what) {
  throw Error(sqlstate::kIndexCorrupted, Format("inverted index is damaged: %s", what))
      .Hint("REINDEX rebuilds it. Until then, set columnar.enable_inverted_index to off.");
}

void PutPacked(Buffer<char>& out, std::span<const uint32_t> values) {
  uint32_t all_bits = 0;
  for (const uint32_t value : values) all_bits |= value;
  const uint32_t width = std::bit_width(all_bits);
  out.push_back(static_cast<char>(width));
  if (width == 0) return;

  const size_t begin = out.size();
  const size_t end = begin + (values.size() * width + 7) / 8;
  out.resize(end + sizeof(uint64_t));
  char* at = out.data() + begin;
  uint64_t pending = 0;
  uint32_t pending_bits = 0;
  for (const uint32_t value : values) {
    pending |= uint64_t{value} << pending_bits;
    pending_bits += width;
    std::memcpy(at, &pending, sizeof pending);
    at += pending_bits / 8;
    pending >>= pending_bits & ~7U;
    pending_bits %= 8;
  }
  out.resize(end);
}

}  // namespace columnar::part
