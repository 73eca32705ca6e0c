#include "summary/percentile_sketch.h"

#include <bit>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "summary/float_order.h"

namespace columnar {
namespace {

// Keeping 6 of the 52 stored bits, rounded to nearest, changes a value by at most 1/128.
constexpr int kDroppedBits = 46;
constexpr uint64_t kInfinityMagnitude = uint64_t{0x7ff} << (52 - kDroppedBits);

// Bins are numbered in PostgreSQL's order of floats: -Infinity is 0, and NaN comes last.
constexpr uint64_t kZeroBin = kInfinityMagnitude;
constexpr uint64_t kNanBin = kZeroBin + kInfinityMagnitude + 1;

uint64_t BinOfValue(double value) {
  if (std::isnan(value)) return kNanBin;
  const auto bits = std::bit_cast<uint64_t>(std::fabs(value));
  uint64_t magnitude = (bits + (uint64_t{1} << (kDroppedBits - 1))) >> kDroppedBits;
  if (magnitude == kInfinityMagnitude && std::isfinite(value)) --magnitude;
  return value < 0 ? kZeroBin - magnitude : kZeroBin + magnitude;
}

double ValueOfBin(uint64_t bin) {
  if (bin == kNanBin) return std::numeric_limits<double>::quiet_NaN();
  if (bin < kZeroBin) return -std::bit_cast<double>((kZeroBin - bin) << kDroppedBits);
  return std::bit_cast<double>((bin - kZeroBin) << kDroppedBits);
}

bool IsFraction(double fraction) { return fraction >= 0 && fraction <= 1; }

}  // namespace

void RequireFraction(double fraction) {
  if (!IsFraction(fraction)) {
    throw Error(sqlstate::kNumericValueOutOfRange,
                Format("percentile value %g is not between 0 and 1", fraction));
  }
}

void PercentileSketch::Cover(double lowest, double highest) {
  lowest_ = IsEmpty() ? lowest : LesserInSql(lowest_, lowest);
  highest_ = IsEmpty() ? highest : GreaterInSql(highest_, highest);
}

void PercentileSketch::Count(uint64_t bin, uint64_t count, StateMemory& memory) {
  PackedReader::Require(count > 0 && !__builtin_add_overflow(total_, count, &total_));
  bins_.Add(bin, count, memory);
}

void PercentileSketch::Add(double value, StateMemory& memory) {
  value += 0.0;  // turns -0 into 0
  Cover(value, value);
  ++total_;
  bins_.Add(BinOfValue(value), 1, memory);
}

void PercentileSketch::Merge(const PercentileSketch& other, StateMemory& memory) {
  if (other.IsEmpty()) return;
  Cover(other.lowest_, other.highest_);
  other.bins_.ForEach(
      [&](const CountTable::Entry& entry) { Count(entry.key, entry.count, memory); });
}

double PercentileSketch::ValueAt(double fraction) const {
  COLUMNAR_ASSERT(!IsEmpty() && IsFraction(fraction));
  // The rank that percentile_disc takes.
  const auto rank = static_cast<uint64_t>(std::ceil(fraction * static_cast<double>(total_)));
  if (rank <= 1) return lowest_;
  if (rank >= static_cast<uint64_t>(total_)) return highest_;
  uint64_t seen = 0;
  for (const CountTable::Entry& entry : bins_.Sorted()) {
    seen += entry.count;
    if (seen >= rank) return LesserInSql(GreaterInSql(ValueOfBin(entry.key), lowest_), highest_);
  }
  return highest_;
}

void PercentileSketch::Write(PackedWriter& out) const {
  out.Float(lowest_);
  out.Float(highest_);
  uint64_t next_bin = 0;
  for (const CountTable::Entry& entry : bins_.Sorted()) {
    out.Varint(entry.key - next_bin);
    out.Varint(entry.count);
    next_bin = entry.key + 1;
  }
}

void PercentileSketch::Read(PackedReader& in, StateMemory& memory) {
  lowest_ = in.Float();
  highest_ = in.Float();
  PackedReader::Require(!IsBelowInSql(highest_, lowest_));
  uint64_t next_bin = 0;
  do {
    const uint64_t gap = in.Varint();
    PackedReader::Require(gap <= kNanBin && next_bin + gap <= kNanBin);
    Count(next_bin + gap, in.Varint(), memory);
    next_bin += gap + 1;
  } while (in.remaining() > 0);
}

void PercentileAtFraction::SetFraction(double fraction) {
  RequireFraction(fraction);
  if (!IsEmpty() && fraction != fraction_) {
    throw Error(sqlstate::kInvalidParameterValue,
                "fraction of approx_percentile must be the same for all rows of a group");
  }
  fraction_ = fraction;
}

void PercentileAtFraction::Merge(const PercentileAtFraction& other, StateMemory& memory) {
  if (!other.IsEmpty()) SketchFor(other.fraction_).Merge(other.sketch_, memory);
}

void PercentileAtFraction::Write(PackedWriter& out) const {
  out.Float(fraction_);
  sketch_.Write(out);
}

void PercentileAtFraction::Read(PackedReader& in, StateMemory& memory) {
  fraction_ = in.Float();
  PackedReader::Require(IsFraction(fraction_));
  sketch_.Read(in, memory);
}

}  // namespace columnar
