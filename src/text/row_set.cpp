#include "text/row_set.h"

#include <algorithm>
#include <utility>

#include "base/assertion.h"

namespace columnar {

bool RowSet::IsEmpty() const {
  return std::all_of(words_.begin(), words_.end(), [](uint64_t word) { return word == 0; });
}

bool RowSet::IsFull() const {
  const auto* const partial = words_.begin() + size_ / 64;
  return std::all_of(words_.begin(), partial, [](uint64_t word) { return word == ~uint64_t{0}; }) &&
         (size_ % 64 == 0 || std::cmp_equal(std::countr_one(*partial), size_ % 64));
}

uint32_t RowSet::Count() const {
  uint32_t count = 0;
  for (const uint64_t word : words_) {
    if (word != 0) count += std::popcount(word);
  }
  return count;
}

void RowSet::IntersectWith(const RowSet& other) {
  COLUMNAR_ASSERT(other.size_ == size_);
  for (size_t i = 0, n = words_.size(); i < n; ++i) words_[i] &= other.words_[i];
}

void RowSet::UniteWith(const RowSet& other) {
  COLUMNAR_ASSERT(other.size_ == size_);
  for (size_t i = 0, n = words_.size(); i < n; ++i) words_[i] |= other.words_[i];
}

void RowSet::Invert() {
  for (uint64_t& word : words_) word = ~word;
  ClearPadding();
}

void RowSet::AddWords(uint32_t first, uint32_t count) {
  const size_t end = std::min<size_t>((first + count) / 64, words_.size());
  std::fill(words_.begin() + first / 64, words_.begin() + end, ~uint64_t{0});
  ClearPadding();
}

bool RowSet::AddShifted(const RowSet& source, uint32_t from, uint32_t count, uint32_t to) {
  COLUMNAR_ASSERT(from + count <= source.size_ && to + count <= size_);
  uint64_t added = 0;
  if (from % 64 == 0 && to % 64 == 0) {
    const uint32_t whole = count / 64;
    const uint64_t* in = source.words_.data() + from / 64;
    uint64_t* out = words_.data() + to / 64;
    for (uint32_t i = 0; i < whole; ++i) {
      added |= in[i] & ~out[i];
      out[i] |= in[i];
    }
    from += 64 * whole;
    to += 64 * whole;
    count %= 64;
  }
  while (count > 0) {
    const uint32_t step = std::min({count, 64 - from % 64, 64 - to % 64});
    const uint64_t bits = source.words_[from / 64] >> (from % 64) & ~uint64_t{0} >> (64 - step);
    added |= bits << (to % 64) & ~words_[to / 64];
    words_[to / 64] |= bits << (to % 64);
    from += step;
    to += step;
    count -= step;
  }
  return added != 0;
}

}  // namespace columnar
