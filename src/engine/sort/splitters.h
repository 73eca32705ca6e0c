#pragma once

#include "engine/rows/row_store.h"
#include "engine/sort/row_order.h"

namespace columnar {

// Sampled rows that divide a partition into ranges of about equal size. Range 2i + 1 holds the rows
// that equal splitter i, and so needs no sorting; that is why splitting always makes progress.
class Splitters {
 public:
  Splitters(const RowOrder& order, const RowStore& store, unsigned partition,
            unsigned wanted_ranges);

  unsigned ranges() const { return 2 * count_ + 1; }
  static bool HoldsEqualRows(unsigned range) { return range % 2 == 1; }

  // Gives the range of each of the first `rows` rows.
  void Classify(KeyColumns keys, uint32_t rows, Buffer<uint8_t>& ranges) const;

 private:
  void RankFirstKey(const Column& key, uint32_t rows, Buffer<int64_t>& ranks) const;

  const RowOrder& order_;
  unsigned count_ = 0;
  std::vector<Column> keys_;
  std::vector<const Column*> key_columns_;
  Buffer<int64_t> ranks_;
};

}  // namespace columnar
