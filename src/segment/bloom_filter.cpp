#include "segment/bloom_filter.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/byte_reader.h"
#include "base/checksum.h"

namespace columnar {
namespace {

// A lookup tries every block's filter, so false positives must be rare: these give 1 in 2,000.
constexpr size_t kBloomBitsPerValue = 16;
constexpr int kBloomProbes = 8;

// Probe i is the low half of the hash plus i times the high half, scaled to the filter's size.
uint64_t BloomBit(uint64_t hash, int probe, uint64_t bits) {
  const auto mixed = static_cast<uint32_t>(hash + probe * (hash >> 32));
  return mixed * bits >> 32;
}

uint64_t BloomHashOfEntry(const Column& column, uint32_t entry) {
  if (IsBytes(column.kind)) return BloomHashOfBytes(column.BytesOfEntry(entry));
  return IsFloat(column.kind) ? BloomHashOfFloat(column.floats[entry])
                              : BloomHashOfInteger(column.integers[entry]);
}

// Estimated from how many bits of a large bitmap the hashes leave clear.
size_t EstimateDistinct(std::span<const uint64_t> hashes) {
  constexpr size_t kBits = size_t{1} << 16;
  Buffer<uint64_t> seen(kBits / 64, 0);
  for (const uint64_t hash : hashes) seen[hash % kBits / 64] |= uint64_t{1} << hash % 64;
  size_t set = 0;
  for (const uint64_t word : seen) set += std::popcount(word);
  return std::min(hashes.size(), set + set * set / kBits);
}

}  // namespace

uint64_t BloomHashOfInteger(int64_t value) {
  return StableHash({reinterpret_cast<const char*>(&value), sizeof value});
}

uint64_t BloomHashOfFloat(double value) {
  constexpr int64_t kQuietNan = 0x7FF8000000000000;
  if (std::isnan(value)) return BloomHashOfInteger(kQuietNan);
  return BloomHashOfInteger(value == 0 ? 0 : std::bit_cast<int64_t>(value));
}

uint64_t BloomHashOfBytes(std::string_view value) { return StableHash(value); }

void BuildBloomFilter(const Column& column, Buffer<char>& out) {
  Buffer<uint64_t> hashes;
  for (uint32_t entry = 0, entries = column.entries(); entry < entries; ++entry) {
    if (column.IsDictionary() || !column.IsNull(entry)) {
      hashes.push_back(BloomHashOfEntry(column, entry));
    }
  }
  if (hashes.empty()) return;
  const size_t bytes = (EstimateDistinct(hashes) + 8) * kBloomBitsPerValue / 8;
  out.resize(out.size() + bytes);
  char* filter = out.end() - bytes;
  std::fill_n(filter, bytes, 0);
  for (const uint64_t hash : hashes) {
    for (int probe = 0; probe < kBloomProbes; ++probe) {
      const uint64_t bit = BloomBit(hash, probe, bytes * 8);
      filter[bit / 8] = static_cast<char>(filter[bit / 8] | 1 << bit % 8);
    }
  }
}

bool BloomFilterMayContain(std::string_view filter, uint64_t hash) {
  if (filter.empty()) return false;
  for (int probe = 0; probe < kBloomProbes; ++probe) {
    const uint64_t bit = BloomBit(hash, probe, filter.size() * 8);
    if ((filter[bit / 8] >> bit % 8 & 1) == 0) return false;
  }
  return true;
}

}  // namespace columnar
