#pragma once

#include <optional>
#include <vector>

#include "table/maintenance.h"
#include "worker/compaction_policy.h"

namespace columnar {

// The active snapshot for a scope. It sees all that this transaction has done so far.
class FreshSnapshot {
 public:
  FreshSnapshot();
  FreshSnapshot(const FreshSnapshot&) = delete;
  FreshSnapshot& operator=(const FreshSnapshot&) = delete;
  ~FreshSnapshot();

  Snapshot get() const { return snapshot_; }

 private:
  Snapshot snapshot_;
};

// Windows that end at or before this time have outlived the table's retention, if it has one.
std::optional<int64_t> RetentionCutoff(const TableOptions& options);

// The jobs that the workers and the SQL functions share, on a table whose RowExclusiveLock and
// maintenance lock the caller holds. Index expressions may run, so as in VACUUM the process is the
// table's owner, with restricted rights, for as long as this lives.
class MaintainedTable {
 public:
  explicit MaintainedTable(Relation table);
  MaintainedTable(const MaintainedTable&) = delete;
  MaintainedTable& operator=(const MaintainedTable&) = delete;
  ~MaintainedTable();

  void FlushTail(uint64_t expected_rows) const;
  // Returns whether it replaced any.
  bool MergeSegments(const PlannedMerge& merge) const;
  std::vector<ExpiredWindow> ApplyRetention() const;
  void ReclaimSpace() const;
  void CompleteIndexes() const;

 private:
  Relation table_;
  Oid user_ = InvalidOid;
  int security_context_ = 0;
  int settings_level_ = 0;
};

}  // namespace columnar
