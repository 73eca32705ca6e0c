#pragma once

// Gathers states and stores them as packs. Unlike the rest of the views' code, this has a
// destructor and throws.

#include <array>

#include "views/packs/pack_layout.h"
#include "views/write/state_writer.h"

namespace columnar::views {

class PackWriter {
 public:
  // Fewer than `least` states of a kind are stored as rows. With `are_folded`, no group comes
  // twice.
  PackWriter(StateWriter& writer, int64_t least, bool are_folded);

  // `values` and `nulls` are the keys and then the parts. They are best given in the order of time.
  void Add(StateKind kind, int64_t time, const Datum* values, const bool* nulls);
  void Finish();

 private:
  struct Gathered {
    Buffer<int64_t> times;
    std::vector<Column> columns;
    size_t bytes = 0;
    TimeSpan stored;
  };

  void Store(StateKind kind);
  void StoreRows(StateKind kind, const Gathered& states);
  void StorePack(StateKind kind, const Gathered& states, std::span<const uint32_t> rows,
                 bool is_folded);

  StateWriter& writer_;
  const PackLayout& layout_;
  int64_t least_;
  bool are_folded_;
  std::array<Gathered, 3> gathered_;  // by kind; loaded states are never packed
};

}  // namespace columnar::views
