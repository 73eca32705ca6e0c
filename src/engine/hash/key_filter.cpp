#include "engine/hash/key_filter.h"

#include <bit>

#include "engine/hash/key_hash.h"
#include "segment/bloom_filter.h"

namespace columnar {
namespace {

constexpr uint64_t kMaxListedIntegers = 4096;
// A block's bloom filter wrongly admits one of more than these as often as not.
constexpr uint64_t kMaxListedHashes = 64;
constexpr uint64_t kKeysPerWord = 4;

uint64_t FilterBitsOf(uint64_t hash) {
  return uint64_t{1} << (hash >> 58) | uint64_t{1} << (hash >> 52 & 63) |
         uint64_t{1} << (hash >> 46 & 63);
}

}  // namespace

KeyFilter::KeyFilter(size_t key_columns, uint64_t keys, size_t most_bytes)
    : values_(key_columns),
      lists_integers_(keys <= kMaxListedIntegers),
      lists_hashes_(keys <= kMaxListedHashes) {
  const uint64_t words = std::bit_ceil(keys / kKeysPerWord + 1);
  if (words * sizeof(uint64_t) <= most_bytes) words_.assign(words, 0);
}

void KeyFilter::Add(KeyColumns keys, Rows rows) {
  for (size_t i = 0; i < keys.size(); ++i) {
    const Column& key = *keys[i];
    KeyValues& values = values_[i];
    values.are_integers = !IsBytes(key.kind);
    if (!values.are_integers && !lists_hashes_) continue;
    for (const uint16_t row : rows) {
      if (key.IsNull(row)) continue;
      if (!values.are_integers) {
        values.bloom_hashes.push_back(BloomHashOfBytes(key.BytesAt(row)));
        continue;
      }
      const int64_t value = key.IntegerAt(row);
      values.least = std::min(values.least, value);
      values.greatest = std::max(values.greatest, value);
      if (lists_integers_) values.integers.push_back(value);
      if (lists_hashes_) values.bloom_hashes.push_back(BloomHashOfInteger(value));
    }
  }
  if (words_.empty()) return;
  Buffer<uint64_t> hashes;
  HashKeys(keys, rows, hashes);
  for (const uint64_t hash : hashes) words_[hash & (words_.size() - 1)] |= FilterBitsOf(hash);
}

void KeyFilter::Finish() {
  for (KeyValues& values : values_) std::ranges::sort(values.integers);
}

bool KeyFilter::MayMatch(size_t key, Expression& value, ZoneSource& block) const {
  const KeyValues& values = values_[key];
  const std::optional<Zone> zone = value.ZoneOf(block);
  if (zone && !zone->has_values) return false;
  if (zone && zone->values.has_bounds && values.are_integers) {
    const BlockStatistics& bounds = zone->values;
    if (values.least > values.greatest || bounds.max_integer < values.least ||
        bounds.min_integer > values.greatest)
      return false;
    if (lists_integers_ &&
        *std::ranges::lower_bound(values.integers, bounds.min_integer) > bounds.max_integer) {
      return false;
    }
  }
  return !lists_hashes_ || value.MayContain(block, values.bloom_hashes);
}

void KeyFilter::Select(KeyColumns keys, Selection& rows) const {
  Buffer<uint64_t> hashes;
  HashKeys(keys, rows, hashes);
  const uint64_t* hash = hashes.data();
  const uint64_t* words = words_.data();
  const size_t mask = words_.size() - 1;
  KeepRows(rows, [&](uint16_t /*row*/) {
    const uint64_t bits = FilterBitsOf(*hash);
    return (words[*hash++ & mask] & bits) == bits;
  });
}

}  // namespace columnar
