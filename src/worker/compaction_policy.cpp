#include "worker/compaction_policy.h"

#include <algorithm>
#include <bit>
#include <set>

#include "worker/segments_by_window.h"

namespace columnar {
namespace {

// time_series merges a row once. Only a window that lasts for days collects this many results,
// which are then merged again, so that their number stays bounded.
constexpr size_t kSegmentsPerLevel = 100;
// size_based merges this many segments of a tier, and each tier is this much larger than the last.
constexpr size_t kSegmentsPerTier = 4;
constexpr uint64_t kLowestTierBytes = uint64_t{256} << 10;
constexpr uint64_t kLowestTierRows = 1024;
// Packs of a level are merged once this many have rows of one window.
constexpr size_t kOverlappingPacks = 8;
// Joining fewer fragments would not pay for writing their rows once more.
constexpr int kFragmentsPerJoin = 8;
// Dozens of blocks, so that a scan does not notice the segment's fixed costs.
constexpr uint64_t kLargeSegmentRawBytes = uint64_t{32} << 20;

// Merging two of these would only be cut in two again.
bool IsNearGoal(const SegmentEntry& entry, const TableOptions& options) {
  return 2 * entry.stored_bytes >= static_cast<uint64_t>(options.compaction_goal_bytes);
}

bool IsSmall(const TableSummary::Segment& segment) { return WeightOf(segment.entry) < 1; }

bool AwaitsJoin(const SegmentEntry& entry, const TableOptions& options) {
  return entry.IsFragment() && options.group_commit_mode != TableOptions::GroupCommit::kOff;
}

int TierOf(uint64_t size, uint64_t lowest) {
  static_assert(kSegmentsPerTier == 4);
  return static_cast<int>(std::bit_width(size / lowest) + 1) / 2;
}

// Rows that are regrouped take along the small segments among which they fall. Otherwise each
// regrouping would leave another one in each window.
void AddSmallNeighbours(const SegmentsByWindow& layout, const SegmentList& inputs,
                        PlannedMerge& merge) {
  ClosedRange span = {INT64_MAX, INT64_MIN};
  for (const auto* segment : inputs) {
    span = {std::min(span.first, layout.SpanOf(*segment).first),
            std::max(span.last, layout.SpanOf(*segment).last)};
  }
  const std::set<uint64_t> taken(merge.request.segment_ids.begin(),
                                 merge.request.segment_ids.end());
  for (const SegmentList* candidates : {&layout.strays(), &layout.mixed()}) {
    for (const auto* segment : *candidates) {
      if (IsSmall(*segment) && layout.SpanOf(*segment).Overlaps(span) &&
          !taken.contains(segment->entry.id)) {
        merge.Add(*segment);
      }
    }
  }
}

class PolicyPlanner {
 public:
  PolicyPlanner(const SegmentsByWindow& layout, const TableOptions& options, TransactionId horizon)
      : layout_(layout), options_(options), horizon_(horizon) {}

  std::vector<PlannedMerge> Plan() && {
    PlanStrays();
    PlanMixed();
    for (const auto& [window, segments] : layout_.windows()) PlanWindow(segments);
    std::ranges::stable_sort(merges_, {}, &PlannedMerge::due);
    return std::move(merges_);
  }

 private:
  bool IsTimeSeries() const {
    return options_.compaction_policy == TableOptions::CompactionPolicy::kTimeSeries;
  }

  bool ReachesGoal(const PlannedMerge& merge) const {
    return merge.bytes >= static_cast<uint64_t>(options_.compaction_goal_bytes);
  }

  // The first segments up to the goal size, so that a backlog is worked off in bounded steps.
  PlannedMerge& PlanUpToGoal(const SegmentList& segments) {
    PlannedMerge& merge = merges_.emplace_back();
    for (size_t i = 0; i < segments.size() && !ReachesGoal(merge); ++i) merge.Add(*segments[i]);
    return merge;
  }

  PlannedMerge& PlanNewData(const SegmentList& segments) {
    PlannedMerge& merge = PlanUpToGoal(segments);
    if (!IsTimeSeries() || ReachesGoal(merge) ||
        segments.size() >= static_cast<size_t>(options_.compaction_segment_threshold)) {
      return merge;
    }
    const SegmentEntry& first = std::ranges::min(segments, {}, [](const auto* segment) {
                                  return segment->entry.written_at;
                                })->entry;
    const int64_t threshold = options_.compaction_time_threshold_us;
    merge.due = first.written_at + threshold;
    // Under a snapshot that is older than all of them, the rows would be kept twice.
    if (TransactionIdIsValid(horizon_) && !TransactionIdPrecedes(first.created.xid, horizon_)) {
      merge.due = std::max(
          merge.due, GetCurrentTimestamp() +
                         std::clamp<int64_t>(threshold, USECS_PER_SEC / 10, USECS_PER_MINUTE));
    }
    return merge;
  }

  void PlanWindow(const SegmentList& segments) {
    SegmentList wasteful;
    std::map<int, SegmentList> peers;
    for (const auto* segment : segments) {
      const SegmentEntry& entry = segment->entry;
      if (IsWasteful(*segment)) {
        wasteful.push_back(segment);
      } else if (!IsNearGoal(entry, options_)) {
        peers[IsTimeSeries() ? entry.level : TierOf(entry.stored_bytes, kLowestTierBytes)]
            .push_back(segment);
      }
    }
    if (!wasteful.empty()) PlanUpToGoal(wasteful);
    for (const auto& [rank, group] : peers) {
      if (IsTimeSeries() && rank == 0) {
        if (group.size() >= 2) PlanNewData(group);
      } else if (group.size() >= (IsTimeSeries() ? kSegmentsPerLevel : kSegmentsPerTier)) {
        PlanUpToGoal(group);
      }
    }
  }

  void PlanStrays() {
    if (layout_.windows_with_strays() <= kFewWindows) return;
    PlannedMerge& merge = PlanUpToGoal(layout_.strays());
    if (!ReachesGoal(merge)) AddSmallNeighbours(layout_, layout_.strays(), merge);
    merge.request.level = 1;
  }

  void PlanMixed() {
    SegmentList unsorted;
    std::map<int, SegmentList> small_by_tier;
    std::map<int, SegmentList> packs_by_level;
    for (const auto* segment : layout_.mixed()) {
      const SegmentEntry& entry = segment->entry;
      if (IsWasteful(*segment)) PlanUpToGoal({segment}).request.level = entry.level;
      (layout_.IsUnsorted(*segment) ? unsorted : packs_by_level[entry.level]).push_back(segment);
      if (entry.level == 0 && IsSmall(*segment) && !AwaitsJoin(entry, options_) &&
          !IsNearGoal(entry, options_)) {
        small_by_tier[TierOf(entry.rows, kLowestTierRows)].push_back(segment);
      }
    }
    // Each group commit may leave a few late rows. Those are gathered, and still count as new.
    for (const auto& [tier, group] : small_by_tier) {
      if (group.size() >= kSegmentsPerTier) PlanUpToGoal(group).request.level = 0;
    }
    if (!unsorted.empty()) {
      PlannedMerge& merge = PlanNewData(unsorted);
      if (!ReachesGoal(merge)) AddSmallNeighbours(layout_, unsorted, merge);
      merge.request.sparse = SparseWindows::kKeepFew;
      merge.request.level = 1;
    }
    // So that a query of a short time, and retention, have few packs to read.
    for (const auto& [level, packs] : packs_by_level) {
      const SegmentList overlap = layout_.DeepestOverlap(packs);
      if (overlap.size() >= kOverlappingPacks && !IsNearGoal(overlap.front()->entry, options_)) {
        PlanUpToGoal(overlap);
      }
    }
  }

  const SegmentsByWindow& layout_;
  const TableOptions& options_;
  TransactionId horizon_;
  std::vector<PlannedMerge> merges_;
};

// Whether the windows without a large segment are so few that each can have its own.
bool HasFewSparseWindows(const SegmentsByWindow& layout) {
  std::set<int64_t> sparse;
  for (const SegmentList* segments : {&layout.strays(), &layout.mixed()}) {
    for (const auto* segment : *segments) {
      const ClosedRange span = layout.SpanOf(*segment);
      for (int64_t window = span.first; sparse.size() <= kFewWindows; ++window) {
        sparse.insert(window);
        if (window == span.last) break;
      }
    }
  }
  return sparse.size() <= kFewWindows;
}

}  // namespace

bool IsWasteful(const TableSummary::Segment& segment) {
  return segment.deleted_rows > 0 && 5 * segment.deleted_rows >= segment.entry.rows;
}

void PlannedMerge::Add(const TableSummary::Segment& segment) {
  request.segment_ids.push_back(segment.entry.id);
  rows += segment.entry.rows - segment.deleted_rows;
  bytes += segment.entry.stored_bytes;
}

PlannedMerge PlanJoin(const TableSummary& table, const TableOptions& options) {
  PlannedMerge merge;
  merge.request.level = 0;
  merge.due = DT_NOEND;
  uint64_t raw_bytes = 0;
  for (const auto& segment : table.segments) {
    if (!AwaitsJoin(segment.entry, options) || IsNearGoal(segment.entry, options)) continue;
    merge.Add(segment);
    merge.due = std::min(merge.due, segment.entry.written_at + options.group_commit_interval_us);
    raw_bytes += segment.entry.raw_bytes;
  }
  if (merge.request.segment_ids.size() < kFragmentsPerJoin) return {.request = {}, .due = DT_NOEND};
  if (raw_bytes >= static_cast<uint64_t>(options.group_commit_bytes)) merge.due = DT_NOBEGIN;
  return merge;
}

std::vector<PlannedMerge> PlanByPolicy(const TableSummary& table, const TableOptions& options,
                                       const TimeWindows& windows, TransactionId horizon) {
  const SegmentsByWindow layout(table, windows);
  return PolicyPlanner(layout, options, horizon).Plan();
}

PlannedMerge PlanRegrouping(const TableSummary& table, const TimeWindows& windows,
                            const OutdatedTest& is_outdated) {
  const SegmentsByWindow layout(table, windows);
  const bool has_few = HasFewSparseWindows(layout);
  const SegmentList& mixed = layout.mixed();
  SegmentList inputs;
  int64_t reach = INT64_MIN;
  for (size_t i = 0; i < mixed.size(); ++i) {
    const TableSummary::Segment& segment = *mixed[i];
    const ClosedRange span = layout.SpanOf(segment);
    // Neighbours that were cut at the goal size share a window.
    const bool overlaps = span.first < reach ||
                          (i + 1 < mixed.size() && layout.SpanOf(*mixed[i + 1]).first < span.last);
    reach = std::max(reach, span.last);
    if (has_few || overlaps || layout.IsUnsorted(segment) || segment.deleted_rows > 0 ||
        is_outdated(segment.entry)) {
      inputs.push_back(&segment);
    }
  }
  if (layout.windows_with_strays() > kFewWindows) {
    inputs.insert(inputs.end(), layout.strays().begin(), layout.strays().end());
  }
  PlannedMerge merge;
  merge.request.sparse = SparseWindows::kKeepFew;
  for (const auto* segment : inputs) merge.Add(*segment);
  if (!inputs.empty()) AddSmallNeighbours(layout, inputs, merge);
  return merge;
}

std::vector<PlannedMerge> PlanTidying(const TableSummary& table, const TableOptions& options,
                                      const TimeWindows& windows, const OutdatedTest& is_outdated) {
  std::set<uint64_t> due;
  const TimestampTz now = GetCurrentTimestamp();
  for (const PlannedMerge& merge : PlanByPolicy(table, options, windows, InvalidTransactionId)) {
    if (merge.due > now) continue;
    due.insert(merge.request.segment_ids.begin(), merge.request.segment_ids.end());
  }

  std::vector<PlannedMerge> merges;
  const SegmentsByWindow layout(table, windows);
  for (const auto& [window, segments] : layout.windows()) {
    PlannedMerge merge;
    bool needs_rewriting = false;
    for (const auto* segment : segments) {
      const SegmentEntry& entry = segment->entry;
      const bool is_flawed = segment->deleted_rows > 0 || is_outdated(entry);
      const bool is_small = entry.raw_bytes < kLargeSegmentRawBytes && !IsNearGoal(entry, options);
      if (is_flawed || is_small || due.contains(entry.id)) merge.Add(*segment);
      needs_rewriting |= is_flawed;
    }
    if (needs_rewriting || merge.request.segment_ids.size() > 1) merges.push_back(std::move(merge));
  }
  return merges;
}

}  // namespace columnar
