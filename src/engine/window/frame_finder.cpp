#include "engine/window/frame_finder.h"

#include <cmath>

#include "vector/column_access.h"

namespace columnar {
namespace {

using BoundKind = FrameBound::Kind;

// As PostgreSQL's in_range_float8_float8: NaN is above everything and within any offset of itself,
// and an infinite offset from an infinite key reaches every number.
int CompareWithMovedFloat(double value, double key, double offset, bool subtracts) {
  if (std::isnan(value) || std::isnan(key)) return CompareValues(value, key);
  if (std::isinf(offset) && std::isinf(key) && (subtracts ? key > 0 : key < 0)) return 0;
  return CompareValues(value, subtracts ? key - offset : key + offset);
}

}  // namespace

FrameFinder::FrameFinder(const FrameSpec& spec, WindowRows& rows)
    : spec_(spec),
      rows_(rows),
      start_(MakeEdge(spec.start, false)),
      end_(MakeEdge(spec.end, true)) {}

FrameFinder::Edge FrameFinder::MakeEdge(const FrameBound& bound, bool is_end) {
  RowBuffer& buffer = rows_.buffer();
  const InputId key = spec_.range_key.input;
  return {bound, is_end, RowCursor(buffer, {rows_.level_column()}), RowCursor(buffer, {key}),
          RowCursor(buffer, {bound.moved_key.value_or(key)})};
}

void FrameFinder::Find(RowPlaces& places) {
  using Exclusion = FrameSpec::Exclusion;
  places.frames.resize(places.rows);
  for (uint32_t place = 0; place < places.rows; ++place) {
    const int64_t row = places.first + place;
    if (places.levels[place] == WindowRows::kPartition) {
      start_.row = end_.row = row;
      group_ = start_.group = end_.group = 0;
    } else {
      group_ += places.levels[place];
    }
    Move(start_, places, place);
    Move(end_, places, place);
    FrameRows& frame = places.frames[place];
    frame = {start_.row, end_.row};
    if (spec_.exclusion == Exclusion::kNone) continue;
    const bool is_own_only = spec_.exclusion == Exclusion::kCurrentRow;
    frame.end = std::min(end_.row, is_own_only ? row : places.peers_begin[place]);
    frame.later_begin = std::max(start_.row, is_own_only ? row + 1 : places.peers_end[place]);
    frame.later_end = end_.row;
    if (spec_.exclusion == Exclusion::kTies && row >= start_.row && row < end_.row)
      frame.lone_row = row;
  }
}

inline void FrameFinder::Move(Edge& edge, const RowPlaces& places, uint32_t place) {
  const FrameBound& bound = edge.bound;
  const int64_t row = places.first + place;
  const int64_t partition_end = places.partition_end[place];
  if (bound.kind == BoundKind::kUnbounded) {
    if (edge.is_end) edge.row = partition_end;
  } else if (spec_.mode == FrameSpec::Mode::kRows) {
    const int64_t from = row + (edge.is_end ? 1 : 0);
    edge.row = bound.kind == BoundKind::kFollowing
                   ? from + std::min(bound.offset, partition_end - from)
                   : std::max(from - bound.offset, places.partition_begin[place]);
  } else if (places.levels[place] == 0) {
    return;  // Peers have the same frame.
  } else if (bound.kind == BoundKind::kCurrentRow) {
    edge.row = edge.is_end ? places.peers_end[place] : row;
  } else if (spec_.mode == FrameSpec::Mode::kGroups) {
    MoveByGroups(edge, partition_end);
  } else {
    MoveByRange(edge, row, partition_end);
  }
}

void FrameFinder::MoveByGroups(Edge& edge, int64_t partition_end) {
  const __int128 offset = edge.bound.offset;
  const __int128 wanted = group_ + (edge.bound.kind == BoundKind::kFollowing ? offset : -offset) +
                          (edge.is_end ? 1 : 0);
  for (; edge.group < wanted && edge.row < partition_end; ++edge.group) {
    edge.row = rows_.NextStart(edge.levels, edge.row, WindowRows::kPeers, partition_end);
  }
}

void FrameFinder::MoveByRange(Edge& edge, int64_t current, int64_t partition_end) const {
  const uint32_t own_row = edge.own_keys.Seek(current);
  while (edge.row < partition_end && CompareWithBound(edge, own_row) < (edge.is_end ? 1 : 0))
    ++edge.row;
}

int FrameFinder::CompareWithBound(Edge& edge, uint32_t own_row) const {
  const uint32_t row = edge.keys.Seek(edge.row);
  const Column& values = edge.keys.column();
  const Column& own = edge.own_keys.column();
  const OrderKey& key = spec_.range_key;
  if (edge.bound.moved_key || values.IsNull(row) || own.IsNull(own_row))
    return key.Compare(values, row, own, own_row);
  const bool subtracts = (edge.bound.kind == BoundKind::kPreceding) != key.descending;
  int order = 0;
  if (IsFloat(values.kind)) {
    order = CompareWithMovedFloat(values.FloatAt(row), own.FloatAt(own_row),
                                  edge.bound.float_offset, subtracts);
  } else {
    const __int128 offset = edge.bound.offset;
    const __int128 bound = own.IntegerAt(own_row) + (subtracts ? -offset : offset);
    order = int{values.IntegerAt(row) > bound} - int{values.IntegerAt(row) < bound};
  }
  return key.descending ? -order : order;
}

}  // namespace columnar
