#pragma once

#include "summary/packed_state.h"
#include "summary/state_memory.h"

namespace columnar {

// The state of histogram_quantile: the buckets of one of Prometheus's classic histograms.
class HistogramBuckets {
 public:
  static constexpr PackedKind kPackedKind = PackedKind::kHistogramBuckets;

  // `count` is that of the observations up to `bound`. Those with equal bounds add up. Throws
  // unless `fraction` is that of earlier rows.
  void Add(double fraction, double bound, double count, StateMemory& memory);
  void Merge(const HistogramBuckets& other, StateMemory& memory);

  bool IsEmpty() const { return buckets_.size() == 0; }
  // Of a state that is not empty.
  double Quantile() const;

  void Write(PackedWriter& out) const;
  void Read(PackedReader& in, StateMemory& memory);

 private:
  struct Bucket {
    double bound;
    double count;
  };

  // Ascending, one for each bound.
  Buffer<Bucket> Summed() const;

  StateArray<Bucket> buckets_;
  double fraction_ = 0;
};

}  // namespace columnar
