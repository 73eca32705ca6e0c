#pragma once

#include "engine/window/window_rows.h"

namespace columnar {

// Finds the frame of one row after another.
class FrameFinder {
 public:
  FrameFinder(const FrameSpec& spec, WindowRows& rows);

  void Find(RowPlaces& places);
  // No later frame or search for one begins before this row.
  int64_t OldestRow() const { return std::min(start_.row, end_.row); }

 private:
  // One end of the frame. It only moves forward.
  struct Edge {
    const FrameBound& bound;
    bool is_end;
    RowCursor levels;
    RowCursor keys;
    RowCursor own_keys;
    int64_t row = 0;
    int64_t group = 0;  // of peers, that begins at `row`; in GROUPS mode
  };

  Edge MakeEdge(const FrameBound& bound, bool is_end);
  void Move(Edge& edge, const RowPlaces& places, uint32_t place);
  void MoveByGroups(Edge& edge, int64_t partition_end);
  void MoveByRange(Edge& edge, int64_t current, int64_t partition_end) const;
  // Three-way, in the window's order: the key at the edge against the current row's bound.
  int CompareWithBound(Edge& edge, uint32_t own_row) const;

  const FrameSpec& spec_;
  WindowRows& rows_;
  Edge start_;
  Edge end_;
  int64_t group_ = 0;  // of the current row, within its partition
};

}  // namespace columnar
