#pragma once

#include <bit>
#include <cstdint>

#include "base/buffer.h"

namespace columnar {

// Some of the rows 0 to size() - 1, as a bitmap.
class RowSet {
 public:
  // Makes it a set over `size` rows, holding none or all of them.
  void Reset(uint32_t size, bool full = false) {
    size_ = size;
    words_.assign((size_t{size} + 63) / 64, full ? ~uint64_t{0} : 0);
    ClearPadding();
  }

  uint32_t size() const { return size_; }
  // Row r is bit (r % 64) of word (r / 64). The bits past size() are zero.
  const Buffer<uint64_t>& words() const { return words_; }

  bool Contains(uint32_t row) const { return (words_[row / 64] >> (row % 64) & 1) != 0; }
  void Add(uint32_t row) { words_[row / 64] |= uint64_t{1} << (row % 64); }

  // `first` and `count` are multiples of 64, and may pass the end.
  void AddWords(uint32_t first, uint32_t count);

  bool IsEmpty() const;
  bool IsFull() const;
  uint32_t Count() const;

  // `other` has the same size.
  void IntersectWith(const RowSet& other);
  void UniteWith(const RowSet& other);
  void Invert();

  // Adds the members of `source` in [from, from + count), moved so that `from` becomes `to`.
  // Returns whether any of them is new.
  bool AddShifted(const RowSet& source, uint32_t from, uint32_t count, uint32_t to);

  // In ascending order.
  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (uint32_t word = 0; word < words_.size(); ++word) {
      for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        visit(word * 64 + std::countr_zero(bits));
      }
    }
  }

 private:
  void ClearPadding() {
    if (size_ % 64 != 0) words_.back() &= (uint64_t{1} << (size_ % 64)) - 1;
  }

  uint32_t size_ = 0;
  Buffer<uint64_t> words_;
};

}  // namespace columnar
