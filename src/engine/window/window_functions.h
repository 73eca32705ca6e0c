#pragma once

#include "engine/window/window_rows.h"

namespace columnar {

// How far from a row a function looks.
struct WindowReach {
  static constexpr int64_t kAnywhere = INT64_MAX / 2;

  int64_t before = 0;
  int64_t after = 0;
  bool needs_peers_end = false;
  bool needs_frames = false;
  bool reads_frame_start = false;  // also when the start has not moved
};

WindowReach ReachOf(const WindowCall& call);
std::vector<ValueKind> ResultKindsOf(const WindowCall& call,
                                     std::span<const ValueKind> input_kinds);

// One lane's state of one call. It is given every chunk, in order.
class WindowFunction {
 public:
  virtual ~WindowFunction() = default;
  // Gives each result, which is empty, a row for each of the chunk's.
  virtual void Evaluate(const RowPlaces& places, std::span<Column> results) = 0;
};

std::unique_ptr<WindowFunction> MakeWindowFunction(const WindowCall& call, RowBuffer& buffer);

}  // namespace columnar
