#pragma once

#include <functional>

#include "base/column.h"
#include "pg/postgres.h"

namespace columnar {

// Gives the rows of a plan as columns, without a slot for each. Its methods may throw.
class BatchSource {
 public:
  // Is given a column for each output that is not junk, and the number of rows.
  using Taker = std::function<void(RowBatch& rows, uint32_t count)>;

  virtual ~BatchSource() = default;

  virtual bool CanRead(PlanState* node) = 0;
  // Runs the node to its end.
  virtual void Read(PlanState* node, const Taker& take) = 0;
};

inline BatchSource* batch_source = nullptr;

}  // namespace columnar
