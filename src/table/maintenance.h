#pragma once

// What upkeep can do to a table. The caller has checked privileges and holds RowExclusiveLock.
// Snapshots are MVCC and active or registered. Everything throws rather than jumps, and can be
// cancelled.

#include <functional>
#include <string>
#include <vector>

#include "storage/directory.h"
#include "table/segment_observer.h"
#include "table/window_packing.h"

namespace columnar {

// Each kind of job has a lock of its own, so that no kind holds up another. Only reclaiming needs
// its lock to be safe. The others claim what they replace, and lock so as not to work twice.
class MaintenanceLock {
 public:
  enum class Kind : uint8_t { kMerge, kGroupCommit, kRetention, kReclaim };

  // Without `wait` it is not held if somebody else has it.
  MaintenanceLock(Relation table, Kind kind, bool wait);
  MaintenanceLock(const MaintenanceLock&) = delete;
  MaintenanceLock& operator=(const MaintenanceLock&) = delete;
  ~MaintenanceLock();

  explicit operator bool() const { return is_held_; }
  void KeepUntilTransactionEnds() { is_kept_ = true; }

  // Whether such an object holds one on some table, for assertions.
  static bool IsInScope(Kind kind);

 private:
  LOCKTAG tag_;
  Kind kind_;
  bool is_held_ = false;
  bool is_kept_ = false;
};

struct TableSummary {
  struct Segment {
    SegmentEntry entry;
    uint64_t deleted_rows = 0;  // a merge would drop them
  };

  std::vector<Segment> segments;
  uint64_t tail_rows = 0;  // not deleted
  uint64_t tail_deleted_rows = 0;
  uint64_t tail_bytes = 0;
  TimestampTz tail_since = 0;
  // Whether replaced, expired or aborted data is waiting for Reclaim.
  bool has_garbage = false;

  uint64_t LiveRows() const;
  // Under an old snapshot, deleted rows too leave it only by way of a group commit.
  bool HasTail() const { return tail_rows + tail_deleted_rows > 0; }
};

// What `snapshot` sees. Reads the whole tail. Needs only AccessShareLock.
TableSummary Summarize(Relation table, Snapshot snapshot);
// The same for one who asks again and again. It only estimates a long tail that is well below
// group_commit_size, and leaves the garbage in that for after the group commit.
TableSummary SummarizeRoughly(Relation table, Snapshot snapshot);

// About when the oldest row that awaits group commit was written, if there is one.
TimestampTz TailSince(Relation table);

// How rewritten rows are cut into segments.
struct RewriteRequest {
  SparseWindows sparse = SparseWindows::kPack;
  // No segment has rows on both sides of the start of this window.
  std::optional<int64_t> border = std::nullopt;
  // Called after each block with the rows written so far; throw from it to give up.
  std::function<void(uint64_t rows)> progress = nullptr;
};

struct MergeRequest : RewriteRequest {
  std::vector<uint64_t> segment_ids = {};
  // Of the new segments. By default, one more than the highest that went into them.
  std::optional<uint16_t> level = std::nullopt;
};

struct MergeResult {
  uint32_t input_segments = 0;
  uint32_t output_segments = 0;
  uint64_t rows_written = 0;
  uint64_t bytes_written = 0;
};

// Copies the tail rows that `snapshot` sees into segments, but for those that somebody else is
// copying. Later commands of this transaction see the result.
MergeResult FlushTail(Relation table, Snapshot snapshot, const RewriteRequest& request);

// Likewise replaces the named segments with sorted ones, cut by window and at the goal size, under
// the table's current options. Memory is bounded however many inputs there are. Segments that are
// no longer there to merge, or that it would only copy, are left out. If retention takes one away
// meanwhile, it replaces none.
MergeResult Merge(Relation table, Snapshot snapshot, const MergeRequest& request);

// Whether an index's rows are hard to find for want of routes (storage/routes.h).
bool NeedsRoutes(Relation table, Snapshot snapshot);
// Makes them if so. Needs the lock for merges.
void RouteRows(Relation table, Snapshot snapshot);

struct ExpiredWindow {
  TimeWindow window;
  uint64_t rows = 0;
  uint64_t bytes = 0;  // without the window's share of the tail
  // False in a dry run, and for a window that waits.
  bool dropped = false;
};

struct Expiry {
  std::vector<ExpiredWindow> windows;
  // Why some of them wait, as a sentence.
  std::string obstacle;
};

// Deletes the windows that end at or before `cutoff`.
Expiry ExpireWindows(Relation table, Snapshot snapshot, int64_t cutoff, bool dry_run);

// Frees what no snapshot needs any more. A merge's inputs can go from the next transaction on.
// Unless small loads are arriving, which will fill the gaps, it also shrinks the file. Needs the
// lock for reclaiming, and an active snapshot.
void Reclaim(Relation table);

// Reads and checks everything, inverted indexes too. Needs only AccessShareLock and a snapshot.
void VerifyTable(Relation table, const ProblemReporter& report);

}  // namespace columnar
