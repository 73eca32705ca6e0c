#pragma once

// Rows whose times are scattered end up in many segments with overlapping ranges of ids. A row's
// route is roughly its time, by its id, and rules out nearly all of those. A row's time never
// changes, so a route outlasts every merge. Routes only save time, and a row need not have one.

#include <optional>
#include <span>

#include "storage/directory.h"

namespace columnar {

inline constexpr RowId kIdsPerRoutePage = 2000;
// In place of a time that is not known, or not finite.
inline constexpr int64_t kUnrouted = INT64_MIN;

// Times are as a SegmentEntry has them.
struct Route {
  AttrNumber column = InvalidAttrNumber;
  int64_t min_time = 0;
  int64_t max_time = 0;

  bool MayLeadTo(const SegmentEntry& segment) const {
    return segment.time_column != column ||
           (segment.min_time <= max_time && segment.max_time >= min_time);
  }
};

std::optional<Route> RouteOf(Relation table, RowId id);

// Replaces the routes of the kIdsPerRoutePage ids from `first`, which is a multiple of that.
void PutRoutes(Relation table, RowId first, AttrNumber column, std::span<const int64_t> times);
void RemoveRoutesBelow(Relation table, RowId id);

}  // namespace columnar
