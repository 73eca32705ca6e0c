#pragma once

// Takes a column of a pack apart into lanes and other bytes, and puts it together again. Each
// Split has a Join that reads the same things in the same order.

#include "base/column.h"
#include "pack/lanes.h"

namespace columnar {

struct LaneSink {
  std::vector<Lane>& lanes;
  Encoder& rest;
};

struct LaneSource {
  LaneReader& lanes;
  size_t next_lane;
  ByteReader rest;
  uint32_t rows;
  Wanted wanted;  // which rows a Join gives

  Integers NextLane() { return lanes.Read(next_lane++); }
};

// The columns that these take are flat. The last lane of integers has their values.
void SplitValues(const Column& column, LaneSink sink);
void JoinValues(ValueKind kind, LaneSource& source, Column& out);

void SplitNumerics(const Column& column, LaneSink sink);
void JoinNumerics(LaneSource& source, Column& out);

}  // namespace columnar
