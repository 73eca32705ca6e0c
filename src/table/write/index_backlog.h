#pragma once

#include <span>
#include <vector>

#include "table/column_type.h"

namespace columnar {

// What the indexes that hold TIDs need of rows that are still in the write buffer. An entry whose
// row cannot be found counts as dead, so it is made only once the row is written.
class IndexBacklog {
 public:
  // Opens the target's indexes.
  IndexBacklog(EState* state, ResultRelInfo* target, std::vector<ColumnType> types);

  // `lines` has a number for each row, or none.
  void Add(const RowBatch& rows, std::span<const uint64_t> lines);
  bool IsFull() const;
  // Makes the entries. `slot` is a virtual one of the table. `line`, unless null, is set to each
  // row's number meanwhile.
  void Insert(TupleTableSlot* slot, uint64* line);

 private:
  EState* state_;
  ResultRelInfo* target_;
  std::vector<ColumnType> types_;
  std::vector<uint32_t> attributes_;  // from 0; rows_ has a column for each
  RowBatch rows_;
  Buffer<uint64_t> lines_;
};

}  // namespace columnar
