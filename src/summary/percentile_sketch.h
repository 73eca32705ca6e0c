#pragma once

#include <cstdint>

#include "summary/count_table.h"
#include "summary/packed_state.h"

namespace columnar {

// Throws unless it is from 0 to 1.
void RequireFraction(double fraction);

// A histogram of the values rounded to seven significant bits. Rounding works on the float's bits,
// so it is the same on every machine, and counts add up in any order.
class PercentileSketch {
 public:
  static constexpr PackedKind kPackedKind = PackedKind::kPercentileSketch;

  void Add(double value, StateMemory& memory);
  void Merge(const PercentileSketch& other, StateMemory& memory);

  bool IsEmpty() const { return total_ == 0; }
  // Of a sketch that is not empty, at a fraction from 0 to 1.
  double ValueAt(double fraction) const;

  void Write(PackedWriter& out) const;
  void Read(PackedReader& in, StateMemory& memory);

 private:
  void Cover(double lowest, double highest);
  void Count(uint64_t bin, uint64_t count, StateMemory& memory);

  CountTable bins_;
  int64_t total_ = 0;
  double lowest_ = 0;
  double highest_ = 0;
};

// The state of approx_percentile: a sketch, and what will be asked of it.
class PercentileAtFraction {
 public:
  static constexpr PackedKind kPackedKind = PackedKind::kPercentileAtFraction;

  // The sketch to add a row to. Throws if the row's fraction is none, or not that of earlier rows.
  PercentileSketch& SketchFor(double fraction) {
    if (IsEmpty() || fraction != fraction_) SetFraction(fraction);
    return sketch_;
  }
  void Merge(const PercentileAtFraction& other, StateMemory& memory);

  bool IsEmpty() const { return sketch_.IsEmpty(); }
  const PercentileSketch& sketch() const { return sketch_; }
  double Value() const { return sketch_.ValueAt(fraction_); }

  void Write(PackedWriter& out) const;
  void Read(PackedReader& in, StateMemory& memory);

 private:
  void SetFraction(double fraction);

  PercentileSketch sketch_;
  double fraction_ = 0;
};

}  // namespace columnar
