#pragma once

#include <memory>

#include "executor/block_batch.h"
#include "executor/compile/compiler.h"
#include "vector/grouper.h"

namespace columnar {

// The states of one aggregate for every group. It throws rather than jumps, except in Partial.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Adds empty states until there are `groups`.
  virtual void Grow(uint32_t groups) = 0;
  virtual void Add(Batch& batch, const GroupedRows& rows) = 0;
  // The state as PostgreSQL's partial aggregation gives it, in the current memory context.
  virtual NullableDatum Partial(GroupId group) = 0;

  virtual size_t MemoryBytes() const = 0;
  virtual void Clear() = 0;
};

// Null unless we have a kernel for the aggregate. `siblings` holds the node's other aggregates.
std::unique_ptr<Accumulator> MakeKernelAccumulator(Compiler& compiler, const Aggref* aggregate,
                                                   List* siblings);

// Calls the aggregate's own transition function for each row.
std::unique_ptr<Accumulator> MakeGeneralAccumulator(Compiler& compiler, Aggref* aggregate);

// For the planner's costs. May raise PostgreSQL errors.
bool HasAggregateKernel(const Aggref* aggregate);

}  // namespace columnar
