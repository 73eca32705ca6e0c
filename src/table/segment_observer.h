#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/column.h"
#include "pg/postgres.h"

namespace columnar {

// Something written along with one segment, before the segment is published.
class SegmentCompanion {
 public:
  virtual ~SegmentCompanion() = default;
  // Each block in order, with all of the table's columns, flat or as dictionaries.
  virtual void Append(const RowBatch& block) = 0;
  virtual void Finish() = 0;
};

using ProblemReporter = std::function<void(const std::string& place, const std::string& problem)>;

// Keeps data that belongs to segments: the inverted indexes' parts. Its methods may throw.
class SegmentObserver {
 public:
  virtual ~SegmentObserver() = default;

  // Null if there is nothing to write. The leader of a parallel query may call this.
  virtual std::unique_ptr<SegmentCompanion> BeginSegment(Relation table, uint64_t segment_id) = 0;
  // Under the maintenance lock: pass these to DropOldBlobs for each index.
  virtual void Reclaim(Relation table, TransactionId horizon,
                       const std::function<bool(uint64_t segment_id)>& exists) = 0;
  // During VACUUM: pass this to ShrinkRelation for each index.
  virtual void Shrink(Relation table, bool truncate) = 0;
  virtual void Verify(Relation table, const ProblemReporter& report) = 0;
};

inline SegmentObserver* segment_observer = nullptr;

}  // namespace columnar
