#include "worker/compaction_policy.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <set>

namespace columnar {
namespace {

using SegmentList = std::vector<const TableSummary::Segment*>;

// time_series merges a row once. Only a window that lasts for days collects this many results,
// which are then merged again, so that their number stays bounded.
constexpr size_t kSegmentsPerLevel = 100;
// size_based merges this many segments of a tier, and each tier is this much larger than the last.
constexpr size_t kSegmentsPerTier = 4;
constexpr uint64_t kLowestTierBytes = uint64_t{256} << 10;
// Dozens of blocks, so that a scan does not notice the segment's fixed costs.
constexpr uint64_t kLargeSegmentRawBytes = uint64_t{32} << 20;

// Segments that span windows come under no number.
std::map<std::optional<int64_t>, SegmentList> ByWindow(const TableSummary& table,
                                                       const TimeWindows& windows) {
  std::map<std::optional<int64_t>, SegmentList> groups;
  for (const auto& segment : table.segments) {
    groups[windows.NumberOf(segment.entry)].push_back(&segment);
  }
  return groups;
}

// Merging two of these would only be cut in two again.
bool IsNearGoal(const SegmentEntry& entry, const TableOptions& options) {
  return 2 * entry.stored_bytes >= static_cast<uint64_t>(options.compaction_goal_bytes);
}

bool IsWasteful(const TableSummary::Segment& segment) {
  return segment.deleted_rows > 0 && 5 * segment.deleted_rows >= segment.entry.rows;
}

class PolicyPlanner {
 public:
  explicit PolicyPlanner(const TableOptions& options) : options_(options) {}

  void PlanMixed(const SegmentList& segments) {
    if (IsTimeSeries()) return PlanNewData(segments, 1);
    PlanAtOnce(segments, 1);
  }

  void PlanWindow(const SegmentList& segments) {
    SegmentList wasteful;
    std::map<int, SegmentList> peers;
    for (const auto* segment : segments) {
      if (IsWasteful(*segment)) {
        wasteful.push_back(segment);
      } else if (!IsNearGoal(segment->entry, options_)) {
        peers[IsTimeSeries() ? segment->entry.level : TierOf(segment->entry)].push_back(segment);
      }
    }
    PlanAtOnce(wasteful, 1);
    for (const auto& [rank, group] : peers) {
      if (IsTimeSeries() && rank == 0) {
        PlanNewData(group, 2);
      } else {
        PlanAtOnce(group, IsTimeSeries() ? kSegmentsPerLevel : kSegmentsPerTier);
      }
    }
  }

  std::vector<PlannedMerge> Finish() && {
    std::ranges::stable_sort(merges_, {}, &PlannedMerge::due);
    return std::move(merges_);
  }

 private:
  bool IsTimeSeries() const {
    return options_.compaction_policy == TableOptions::CompactionPolicy::kTimeSeries;
  }

  static int TierOf(const SegmentEntry& entry) {
    static_assert(kSegmentsPerTier == 4);
    return static_cast<int>(std::bit_width(entry.stored_bytes / kLowestTierBytes) + 1) / 2;
  }

  bool ReachesGoal(const PlannedMerge& merge) const {
    return merge.bytes >= static_cast<uint64_t>(options_.compaction_goal_bytes);
  }

  // The first segments up to the goal size, so that a backlog is worked off in bounded steps.
  PlannedMerge FirstUpToGoal(const SegmentList& segments) const {
    PlannedMerge merge;
    for (size_t i = 0; i < segments.size() && !ReachesGoal(merge); ++i) merge.Add(*segments[i]);
    return merge;
  }

  void PlanAtOnce(const SegmentList& segments, size_t fewest) {
    if (segments.size() >= fewest) merges_.push_back(FirstUpToGoal(segments));
  }

  void PlanNewData(const SegmentList& segments, size_t fewest) {
    if (segments.size() < fewest) return;
    PlannedMerge merge = FirstUpToGoal(segments);
    if (!ReachesGoal(merge) &&
        segments.size() < static_cast<size_t>(options_.compaction_segment_threshold)) {
      merge.due = DT_NOEND;
      for (const auto* segment : segments) {
        merge.due =
            std::min(merge.due, segment->entry.written_at + options_.compaction_time_threshold_us);
      }
    }
    merges_.push_back(std::move(merge));
  }

  const TableOptions& options_;
  std::vector<PlannedMerge> merges_;
};

}  // namespace

void PlannedMerge::Add(const TableSummary::Segment& segment) {
  segment_ids.push_back(segment.entry.id);
  rows += segment.entry.rows - segment.deleted_rows;
  bytes += segment.entry.stored_bytes;
}

std::vector<PlannedMerge> PlanByPolicy(const TableSummary& table, const TableOptions& options,
                                       const TimeWindows& windows) {
  PolicyPlanner planner(options);
  for (const auto& [window, segments] : ByWindow(table, windows)) {
    if (window) {
      planner.PlanWindow(segments);
    } else {
      planner.PlanMixed(segments);
    }
  }
  return std::move(planner).Finish();
}

PlannedMerge PlanSplit(const TableSummary& table, const TimeWindows& windows) {
  PlannedMerge merge;
  for (const auto& segment : table.segments) {
    if (!windows.NumberOf(segment.entry)) merge.Add(segment);
  }
  return merge;
}

std::vector<PlannedMerge> PlanTidying(const TableSummary& table, const TableOptions& options,
                                      const TimeWindows& windows,
                                      const std::function<bool(const SegmentEntry&)>& is_outdated) {
  std::set<uint64_t> due;
  const TimestampTz now = GetCurrentTimestamp();
  for (const PlannedMerge& merge : PlanByPolicy(table, options, windows)) {
    if (merge.due <= now) due.insert(merge.segment_ids.begin(), merge.segment_ids.end());
  }

  std::vector<PlannedMerge> merges;
  for (const auto& [window, segments] : ByWindow(table, windows)) {
    PlannedMerge merge;
    bool needs_rewriting = false;
    for (const auto* segment : segments) {
      const SegmentEntry& entry = segment->entry;
      const bool is_flawed = segment->deleted_rows > 0 || is_outdated(entry);
      const bool is_small = entry.raw_bytes < kLargeSegmentRawBytes && !IsNearGoal(entry, options);
      if (is_flawed || is_small || due.contains(entry.id)) merge.Add(*segment);
      needs_rewriting |= is_flawed;
    }
    if (needs_rewriting || merge.segment_ids.size() > 1) merges.push_back(std::move(merge));
  }
  return merges;
}

}  // namespace columnar
