#pragma once

// Columns in memory that the engine reads in place of a named tuplestore's rows.

#include "engine/operator.h"
#include "pg/postgres.h"

namespace columnar {

struct OfferedRows {
  struct Block {
    uint32_t rows = 0;
    std::vector<Column> columns;  // one for each attribute; those that are not read may be empty
  };

  std::vector<ValueKind> kinds;
  std::vector<Block> blocks;
  uint64_t rows = 0;
  size_t bytes = 0;
};

struct RowOffer {
  const Tuplestorestate* in_place_of = nullptr;
  const OfferedRows* rows = nullptr;
};

// Set it while running a plan whose scan of that tuplestore is the input of an engine node, and has
// only expressions that CanRunOnBatches.
inline RowOffer row_offer;

// Null unless `node` is that scan. Its columns are the attributes.
OperatorPtr MakeOfferedSource(const PlanState* node);

}  // namespace columnar
