#pragma once

#include "table/segment_observer.h"

namespace columnar {

// Makes index parts come and go with their segments.
class PartKeeper : public SegmentObserver {
 public:
  std::unique_ptr<SegmentCompanion> BeginSegment(Relation table, uint64_t segment_id) override;
  void Reclaim(Relation table, TransactionId horizon,
               const std::function<bool(uint64_t segment_id)>& exists) override;
  void Shrink(Relation table, bool truncate) override;
  void Verify(Relation table, const ProblemReporter& report) override;
};

}  // namespace columnar
