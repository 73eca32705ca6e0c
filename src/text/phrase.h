#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"

namespace columnar {

struct Phrase {
  // The phrase's tokens in order, as small numbers; a repeated token repeats its number.
  std::vector<uint32_t> words;
  // How far (position in the row - position in the phrase) may spread.
  int64_t slop = 0;
  bool ordered = true;
};

// Decides whether a phrase occurs in a row. One token of the row never stands for two of the
// phrase.
class PhraseFinder {
 public:
  explicit PhraseFinder(const Phrase& phrase);

  // Where the caller puts each word's positions in the row, ascending.
  Buffer<uint32_t>& positions(uint32_t word) { return positions_[word]; }
  void ClearPositions();

  bool Occurs();

 private:
  struct Slot {
    uint32_t word;
    // The slot that this one must come after in the row, or -1.
    int32_t after;
    // The index of the position that it holds now.
    size_t cursor;
  };

  int64_t PositionOf(const Slot& slot) const { return positions_[slot.word][slot.cursor]; }

  int64_t slop_;
  std::vector<Slot> slots_;
  std::vector<Buffer<uint32_t>> positions_;
};

}  // namespace columnar
