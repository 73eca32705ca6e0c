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

// As a fresh snapshot sees it.
TableSummary SummarizeNow(Relation table);

// The jobs that workers, writers and the SQL functions share, on a table whose RowExclusiveLock the
// caller holds, with the job's MaintenanceLock. Index expressions may run, so as in VACUUM the
// process is the table's owner, with restricted rights, for as long as this lives.
class MaintainedTable {
 public:
  explicit MaintainedTable(Relation table);
  MaintainedTable(const MaintainedTable&) = delete;
  MaintainedTable& operator=(const MaintainedTable&) = delete;
  ~MaintainedTable();

  // Compresses the tail and joins the fragments that `summary` lists.
  void GroupCommit(const TableSummary& summary, SparseWindows sparse) const;
  // Returns whether it replaced any.
  bool MergeSegments(const PlannedMerge& merge) const;
  // By the table's options, unless it is given a cutoff.
  Expiry ApplyRetention(std::optional<int64_t> cutoff = std::nullopt) const;
  // Returns false if a snapshot keeps it from freeing something.
  bool ReclaimSpace() const;
  void CompleteIndexes() const;

 private:
  Relation table_;
  Oid user_ = InvalidOid;
  int security_context_ = 0;
  int settings_level_ = 0;
};

}  // namespace columnar
