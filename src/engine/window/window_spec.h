#pragma once

#include "engine/aggregates/aggregate_function.h"
#include "engine/sort/row_order.h"

namespace columnar {

struct FrameBound {
  enum class Kind : uint8_t { kUnbounded, kPreceding, kCurrentRow, kFollowing };

  Kind kind = Kind::kUnbounded;
  // Not negative. In RANGE mode the first is for an integer key and the second for a float. Any
  // other key has a column instead, which holds the key moved by the offset, in the same normal
  // form.
  int64_t offset = 0;
  double float_offset = 0;
  std::optional<InputId> moved_key;

  bool has_offset() const { return kind == Kind::kPreceding || kind == Kind::kFollowing; }
};

struct FrameSpec {
  enum class Mode : uint8_t { kRows, kRange, kGroups };
  enum class Exclusion : uint8_t { kNone, kCurrentRow, kGroup, kTies };

  Mode mode = Mode::kRange;
  FrameBound start;
  FrameBound end = {FrameBound::Kind::kCurrentRow, 0, 0, std::nullopt};
  Exclusion exclusion = Exclusion::kNone;
  OrderKey range_key;  // for offsets in RANGE mode; floats are as they are
};

struct WindowCall {
  enum class Function : uint8_t {
    kRowNumber,
    kRank,
    kDenseRank,
    kPercentRank,
    kCumulativeDistribution,
    kTile,
    kLag,   // of a value, an offset and a default, of which the last two are optional
    kLead,  // likewise
    kFirstValue,
    kLastValue,
    kNthValue,
    kAggregate,
  };

  Function function = Function::kRowNumber;
  std::vector<InputId> arguments;
  std::optional<int64_t> constant_offset;  // of kLag and kLead, if known
  AggregateFunctionPtr aggregate;
  std::optional<InputId> filter;
};

struct WindowSpec {
  // Only their equality matters.
  std::vector<OrderKey> partition_keys;
  std::vector<OrderKey> order_keys;
  FrameSpec frame;
  std::vector<WindowCall> calls;
};

}  // namespace columnar
