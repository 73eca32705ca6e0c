#pragma once

// Decides which segments to merge, and when.

#include <functional>
#include <vector>

#include "table/maintenance.h"

namespace columnar {

struct PlannedMerge {
  std::vector<uint64_t> segment_ids;
  uint64_t rows = 0;
  uint64_t bytes = 0;
  TimestampTz due = DT_NOBEGIN;

  void Add(const TableSummary::Segment& segment);
};

// What the table's compaction_policy asks for, soonest first. No segment is in two merges.
std::vector<PlannedMerge> PlanByPolicy(const TableSummary& table, const TableOptions& options,
                                       const TimeWindows& windows);

// The first step of columnar.compact: the segments that span windows.
PlannedMerge PlanSplit(const TableSummary& table, const TimeWindows& windows);

// The second step: for each window, a merge of the segments that are small, have deleted rows, are
// outdated or are due by the policy. Rewriting the others would gain next to nothing.
std::vector<PlannedMerge> PlanTidying(const TableSummary& table, const TableOptions& options,
                                      const TimeWindows& windows,
                                      const std::function<bool(const SegmentEntry&)>& is_outdated);

}  // namespace columnar
