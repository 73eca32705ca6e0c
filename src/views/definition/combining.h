#pragma once

// Whether finished results for two sets of rows can be put together, as a target has to with each
// load, and a view on a view with each bucket that reaches it in pieces.

#include "views/continuous_view.h"

namespace columnar::views {

enum class Combining : uint8_t {
  kImpossible,
  kSame,  // it has no aggregate
  kAdd,
  kMinimum,
  kMaximum,
  kAnd,
  kOr,
  kBitAnd,
  kBitOr,
  kBitXor,
  kConcatenate,  // arrays
};

// `result` comes from WriteOutColumns. A cast or round() is taken to lose nothing that matters.
Combining CombiningOf(const Node* result);

// Whether `outer` gives the same result if rows of `inner` are split in several.
bool TakesRowsInPieces(const ContinuousView& outer, const ContinuousView& inner);

}  // namespace columnar::views
