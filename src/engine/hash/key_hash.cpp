#include "engine/hash/key_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/assertion.h"
#include "base/byte_reader.h"

namespace columnar {
namespace {

constexpr uint64_t kHashOfNull = 0x6A09E667F3BCC909;

uint64_t FoldedProduct(uint64_t left, uint64_t right) {
  const unsigned __int128 product = static_cast<unsigned __int128>(left) * right;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

uint64_t Scramble(uint64_t value) {
  return FoldedProduct(value ^ 0xBB67AE8584CAA73B, 0x9FB21C651E98DF25);
}

uint64_t HashOfString(std::string_view value) { return XXH3_64bits(value.data(), value.size()); }

// `word(row)` stands for the row's value.
template <typename Word>
void MixIn(const Column& key, Rows rows, bool is_first, uint64_t* hashes, Word&& word) {
  constexpr uint64_t kOrderOfKeys = 0xD6E8FEB86659FD93;
  if (key.nulls.empty() && is_first) {
    for (const uint16_t row : rows) *hashes++ = Scramble(word(row));
    return;
  }
  const uint8_t* nulls = key.nulls.empty() ? nullptr : key.nulls.data();
  for (const uint16_t row : rows) {
    const uint64_t own = nulls != nullptr && nulls[row] != 0 ? kHashOfNull : word(row);
    *hashes = Scramble(own + (is_first ? 0 : *hashes * kOrderOfKeys));
    ++hashes;
  }
}

}  // namespace

void HashKeys(KeyColumns keys, Rows rows, Buffer<uint64_t>& hashes) {
  hashes.resize(rows.size());
  if (keys.empty()) std::fill(hashes.begin(), hashes.end(), 0);
  Buffer<uint64_t> of_entries;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Column& key = *keys[i];
    COLUMNAR_ASSERT(!IsFloat(key.kind));
    const auto mix_in = [&](auto&& word) { MixIn(key, rows, i == 0, hashes.data(), word); };
    const uint16_t* codes = key.codes.data();
    if (!IsBytes(key.kind)) {
      const int64_t* values = key.integers.data();
      if (key.IsDictionary()) {
        mix_in([=](uint16_t row) -> uint64_t { return values[codes[row]]; });
      } else {
        mix_in([=](uint16_t row) -> uint64_t { return values[row]; });
      }
    } else if (key.IsDictionary() && key.entries() < rows.size()) {
      of_entries.resize(key.entries());
      for (uint32_t entry = 0; entry < of_entries.size(); ++entry) {
        of_entries[entry] = HashOfString(key.BytesOfEntry(entry));
      }
      mix_in([codes, words = of_entries.data()](uint16_t row) { return words[codes[row]]; });
    } else {
      mix_in([&](uint16_t row) { return HashOfString(key.BytesAt(row)); });
    }
  }
}

}  // namespace columnar
