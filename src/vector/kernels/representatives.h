#pragma once

#include <cstdint>

#include "vector/key_combiner.h"

namespace columnar {

// Lets a costly function be computed once for all the rows that plainly have the same arguments.
class Representatives {
 public:
  // Some of `rows` that stand for all of them. A batch has `batch_rows`.
  Rows Choose(KeyColumns arguments, Rows rows, uint32_t batch_rows);

  // The same, but quicker, for rows that are not NULL in a dictionary. They come in the order of
  // its entries, in which similar log lines are together.
  Rows ChooseByEntry(const Column& dictionary, Rows rows);

  // Turns a column with a result for each chosen row into a column of the batch.
  void Spread(Column& results);

 private:
  KeyCombiner combiner_;
  Buffer<uint16_t> code_of_combination_;
  Buffer<uint16_t> codes_;  // empty if every row of the batch stands for itself
  Selection chosen_;
};

}  // namespace columnar
