#pragma once

#include <cstdint>

#include "pg/postgres.h"

namespace columnar::views {

// The schema of the relations behind every view.
inline constexpr const char* kStorageSchema = "columnar_views";

enum class OwnFunction : uint8_t {
  kContinuousView,
  kViewRelations,
  kFollowTable,
  kCaptureRow,
  kReadStates,
  kTotal,
  kConcatenate,
  kSpread,
  kPartialState,
  kMergeStates,
  kFinishState,
  kPercentileState,  // from version 2.0 on
  kIsPublishable,
};

// InvalidOid in a database without the extension.
Oid OidOf(OwnFunction function);

inline bool IsInstalled() { return OidIsValid(OidOf(OwnFunction::kContinuousView)); }

inline bool IsCallOf(const void* node, OwnFunction function) {
  return node != nullptr && IsA(node, FuncExpr) &&
         static_cast<const FuncExpr*>(node)->funcid == OidOf(function);
}

void InitOwnFunctions();

}  // namespace columnar::views
