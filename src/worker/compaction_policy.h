#pragma once

// Decides which segments to merge, and when.

#include <functional>
#include <vector>

#include "table/maintenance.h"

namespace columnar {

struct PlannedMerge {
  MergeRequest request;
  uint64_t rows = 0;
  uint64_t bytes = 0;
  TimestampTz due = DT_NOBEGIN;

  bool empty() const { return request.segment_ids.empty(); }
  void Add(const TableSummary::Segment& segment);
};

// Whether it has so many deleted rows that it is rewritten at once.
bool IsWasteful(const TableSummary::Segment& segment);

// The fragments that group commit should join, and by when. Empty if they are too few.
PlannedMerge PlanJoin(const TableSummary& table, const TableOptions& options);

// What the table's compaction_policy asks for, soonest first. Each plan takes no notice of the
// others. What was written from `horizon` on could not be freed after a merge.
std::vector<PlannedMerge> PlanByPolicy(const TableSummary& table, const TableOptions& options,
                                       const TimeWindows& windows, TransactionId horizon);

using OutdatedTest = std::function<bool(const SegmentEntry&)>;

// The first step of columnar.compact: gives windows their own segments, or packs sparse ones.
PlannedMerge PlanRegrouping(const TableSummary& table, const TimeWindows& windows,
                            const OutdatedTest& is_outdated);

// The second step: for each window, a merge of the segments that are small, have deleted rows, are
// outdated or are due by the policy. Rewriting the others would gain next to nothing.
std::vector<PlannedMerge> PlanTidying(const TableSummary& table, const TableOptions& options,
                                      const TimeWindows& windows, const OutdatedTest& is_outdated);

}  // namespace columnar
