#pragma once

// What upkeep can do to a table. The caller has checked privileges, holds RowExclusiveLock and,
// where stated, the maintenance lock. Snapshots are MVCC and active or registered; take them after
// the lock. Everything throws rather than jumps, and calls CheckForCancel once a block.

#include <functional>
#include <vector>

#include "storage/directory.h"
#include "table/segment_observer.h"
#include "table/time_window.h"

namespace columnar {

// Keeps compaction, retention and VACUUM of one table apart, until the end of the transaction.
// Without `wait` it returns false if somebody holds it.
bool LockForMaintenance(Relation table, bool wait);
// Whether somebody is waiting for that lock, or for the caller's RowExclusiveLock.
bool MaintenanceHasWaiters(Relation table);

struct TableSummary {
  struct Segment {
    SegmentEntry entry;
    uint64_t deleted_rows = 0;  // a merge would drop them
  };

  std::vector<Segment> segments;
  uint64_t tail_rows = 0;  // not deleted
  uint64_t tail_deleted_rows = 0;
  uint64_t tail_bytes = 0;
  // Whether replaced, expired or aborted data is waiting for Reclaim.
  bool has_garbage = false;
};

// What `snapshot` sees. Reads the whole tail. Needs only AccessShareLock.
TableSummary Summarize(Relation table, Snapshot snapshot);

struct MergeRequest {
  std::vector<uint64_t> segment_ids;
  bool tail = false;
  // Called after each block with the rows written so far; throw from it to give up.
  std::function<void(uint64_t rows)> progress;
};

struct MergeResult {
  uint32_t input_segments = 0;
  uint32_t output_segments = 0;
  uint64_t tail_rows = 0;
  uint64_t rows_written = 0;
  uint64_t bytes_written = 0;
};

// Replaces the named segments, and the tail rows that `snapshot` sees, with sorted segments of one
// window each, cut at the goal size, under the table's current options. Memory is bounded however
// many inputs there are. Segments that are no longer there to merge, or that it would only copy,
// are left out. Later commands of this transaction see the result. Needs the maintenance lock.
MergeResult Merge(Relation table, Snapshot snapshot, const MergeRequest& request);

struct ExpiredWindow {
  TimeWindow window;
  uint64_t rows = 0;
  uint64_t bytes = 0;  // in a dry run, without the window's share of the tail and of mixed segments
  // False in a dry run, and for a window that waits because its rows are being changed or locked.
  bool dropped = false;
};

// Deletes the windows that end at or before `cutoff`. Needs the maintenance lock unless `dry_run`.
std::vector<ExpiredWindow> ExpireWindows(Relation table, Snapshot snapshot, int64_t cutoff,
                                         bool dry_run);

// Frees what no snapshot needs any more. A merge's inputs can go from the next transaction on. If
// the tail is empty, and so no writer is about to fill the gaps, it also shrinks the file. Needs
// the maintenance lock and an active snapshot.
void Reclaim(Relation table);

// Reads and checks everything, inverted indexes too. Needs only AccessShareLock and a snapshot.
void VerifyTable(Relation table, const ProblemReporter& report);

}  // namespace columnar
