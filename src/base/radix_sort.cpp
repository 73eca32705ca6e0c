#include "base/radix_sort.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/cancel.h"

namespace columnar {

void RadixSort(Buffer<uint64_t>& keys, Buffer<uint32_t>& payloads) {
  COLUMNAR_ASSERT(keys.size() == payloads.size());
  if (std::is_sorted(keys.begin(), keys.end())) return;
  const uint64_t least = *std::min_element(keys.begin(), keys.end());
  uint64_t varying = 0;
  for (const uint64_t key : keys) varying |= key - least;

  // More buckets than this would thrash the first-level cache.
  constexpr int kMaxDigitBits = 11;
  const int low = std::countr_zero(varying);
  const int bits = static_cast<int>(std::bit_width(varying)) - low;
  const int passes = (bits + kMaxDigitBits - 1) / kMaxDigitBits;
  const int digit_bits = (bits + passes - 1) / passes;
  const uint64_t mask = (uint64_t{1} << digit_bits) - 1;

  const size_t count = keys.size();
  Buffer<uint64_t> sorted_keys(count);
  Buffer<uint32_t> sorted_payloads(count);
  for (int shift = low; shift < low + bits; shift += digit_bits) {
    CheckForCancel();
    uint32_t next[1 << kMaxDigitBits] = {};
    for (const uint64_t key : keys) ++next[(key - least) >> shift & mask];
    uint32_t total = 0;
    for (uint64_t digit = 0; digit <= mask; ++digit) total += std::exchange(next[digit], total);
    const uint64_t* key = keys.data();
    const uint32_t* payload = payloads.data();
    uint64_t* key_out = sorted_keys.data();
    uint32_t* payload_out = sorted_payloads.data();
    for (size_t i = 0; i < count; ++i) {
      const uint32_t to = next[(key[i] - least) >> shift & mask]++;
      key_out[to] = key[i];
      payload_out[to] = payload[i];
    }
    keys.swap(sorted_keys);
    payloads.swap(sorted_payloads);
  }
}

}  // namespace columnar
