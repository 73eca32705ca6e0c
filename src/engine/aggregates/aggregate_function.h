#pragma once

// The one description of an aggregate, for grouping and for windows. Most are made from a small
// state class by state_aggregate.h.

#include <memory>
#include <vector>

#include "engine/hash/grouper.h"
#include "engine/operator.h"
#include "engine/sort/row_order.h"

namespace columnar {

class RowBuffer;

// The states of one aggregate for the groups of one lane.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Adds empty states until there are `groups`.
  virtual void Grow(uint32_t groups) = 0;
  virtual void Add(Batch& batch, std::span<const InputId> arguments, const GroupedRows& rows) = 0;

  // Gives the states of some groups as columns, which another lane's Merge takes. What they refer
  // to lasts as long as this accumulator, also after Clear.
  virtual void Export(GroupId first, uint32_t count, std::span<Column> states) = 0;
  virtual void Merge(std::span<const Column> states, const GroupedRows& rows) = 0;

  // Adds one of the function's results for each of those groups to `out`.
  virtual void Finish(GroupId first, uint32_t count, unsigned result, Column& out) = 0;

  virtual size_t MemoryBytes() const = 0;
  // Beside that, what it has put in its ValueSpace, and does not free by Clear.
  virtual size_t KeptBytes() const { return 0; }
  virtual void Clear() = 0;
};

// The rows of a window's frame: two stretches of a partition, and one row between them.
struct FrameRows {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t lone_row = -1;
  int64_t later_begin = 0;
  int64_t later_end = 0;

  bool operator==(const FrameRows&) const = default;
};

// An aggregate over frames whose ends only move forward.
class FrameAccumulator {
 public:
  virtual ~FrameAccumulator() = default;
  // Gives each of `results`, which are empty, a row for each frame.
  virtual void Evaluate(std::span<const FrameRows> frames, std::span<Column> results) = 0;
};

// Where an aggregate that keeps every value can put them.
struct ValueSpace {
  SpillSpace& spill;
  OperatorUsage& usage;
  unsigned lane;
  size_t memory_bytes;
};

class AggregateFunction {
 public:
  std::vector<ValueKind> state_kinds;
  std::vector<ValueKind> result_kinds;  // several, if one state gives, say, a sum and a count
  bool keeps_values = false;
  std::shared_ptr<const Collator> collator;  // that its states use, if any

  bool needs_host() const { return collator && collator->needs_host(); }

  virtual ~AggregateFunction() = default;
  virtual std::unique_ptr<Accumulator> MakeAccumulator(const ValueSpace& space) const = 0;
  // Null if it is no window function. Rows for which `filter` is not true are left out.
  virtual std::unique_ptr<FrameAccumulator> MakeFrameAccumulator(
      RowBuffer& /*rows*/, std::span<const InputId> /*arguments*/,
      std::optional<InputId> /*filter*/) const {
    return nullptr;
  }
};
using AggregateFunctionPtr = std::shared_ptr<const AggregateFunction>;

}  // namespace columnar
