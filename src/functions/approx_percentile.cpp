// approx_percentile: a histogram of the values rounded to seven significant bits. Rounding works on
// the float's bits, so it is the same on every machine, and counts add up in any order.

#include <bit>
#include <cmath>

#include "functions/aggregate_state.h"
#include "functions/count_table.h"
#include "pg/guard.h"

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
  if (bin == kNanBin) return get_float8_nan();
  if (bin < kZeroBin) return -std::bit_cast<double>((kZeroBin - bin) << kDroppedBits);
  return std::bit_cast<double>((bin - kZeroBin) << kDroppedBits);
}

bool IsFraction(double fraction) { return fraction >= 0 && fraction <= 1; }

struct PercentileSketch {
  CountTable bins;
  int64_t total;
  double fraction;
  double lowest;
  double highest;

  // The sketch, made if it is null, with room made for values from `lowest` to `highest`.
  static PercentileSketch* Extend(PercentileSketch* sketch, double fraction, double lowest,
                                  double highest, MemoryContext memory) {
    if (sketch == nullptr) {
      sketch = static_cast<PercentileSketch*>(MemoryContextAlloc(memory, sizeof(PercentileSketch)));
      *sketch = {{}, 0, fraction, lowest, highest};
    }
    if (fraction != sketch->fraction) {
      throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                  "fraction of approx_percentile must be the same for all rows of a group");
    }
    sketch->lowest = float8_min(sketch->lowest, lowest);
    sketch->highest = float8_max(sketch->highest, highest);
    return sketch;
  }

  void Add(uint64_t bin, uint64_t count, MemoryContext memory) {
    PackedReader::Require(count > 0 && !__builtin_add_overflow(total, count, &total));
    bins.Add(bin, count, memory);
  }
};

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_percentile_add) {
  MemoryContext memory = AggregateMemory(fcinfo);
  auto* sketch = StateArgument<PercentileSketch>(fcinfo, 0);
  if (PG_ARGISNULL(1) || PG_ARGISNULL(2)) return StateResult(fcinfo, sketch);
  const double value = PG_GETARG_FLOAT8(1) + 0.0;  // turns -0 into 0
  const double fraction = PG_GETARG_FLOAT8(2);
  if (!IsFraction(fraction)) {
    throw Error(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
                Format("percentile value %g is not between 0 and 1", fraction));
  }
  sketch = PercentileSketch::Extend(sketch, fraction, value, value, memory);
  sketch->Add(BinOfValue(value), 1, memory);
  PG_RETURN_POINTER(sketch);
}

COLUMNAR_SQL_FUNCTION(columnar_percentile_combine) {
  MemoryContext memory = AggregateMemory(fcinfo);
  auto* sketch = StateArgument<PercentileSketch>(fcinfo, 0);
  if (const auto* other = StateArgument<PercentileSketch>(fcinfo, 1)) {
    sketch =
        PercentileSketch::Extend(sketch, other->fraction, other->lowest, other->highest, memory);
    other->bins.ForEach(
        [&](const CountTable::Entry& entry) { sketch->Add(entry.key, entry.count, memory); });
  }
  return StateResult(fcinfo, sketch);
}

COLUMNAR_SQL_FUNCTION(columnar_percentile_serialize) {
  const auto* sketch = StateArgument<PercentileSketch>(fcinfo, 0);
  PackedWriter writer(PackedKind::kPercentileSketch);
  writer.Float(sketch->fraction);
  writer.Float(sketch->lowest);
  writer.Float(sketch->highest);
  uint64_t next_bin = 0;
  for (const CountTable::Entry& entry : sketch->bins.Sorted()) {
    writer.Varint(entry.key - next_bin);
    writer.Varint(entry.count);
    next_bin = entry.key + 1;
  }
  return writer.Finish();
}

COLUMNAR_SQL_FUNCTION(columnar_percentile_deserialize) {
  PackedReader reader(PG_GETARG_DATUM(0), PackedKind::kPercentileSketch);
  const double fraction = reader.Float();
  const double lowest = reader.Float();
  const double highest = reader.Float();
  PackedReader::Require(IsFraction(fraction) && float8_le(lowest, highest));
  PercentileSketch* sketch =
      PercentileSketch::Extend(nullptr, fraction, lowest, highest, CurrentMemoryContext);
  uint64_t next_bin = 0;
  do {
    const uint64_t gap = reader.Varint();
    PackedReader::Require(gap <= kNanBin && next_bin + gap <= kNanBin);
    sketch->Add(next_bin + gap, reader.Varint(), CurrentMemoryContext);
    next_bin += gap + 1;
  } while (reader.remaining() > 0);
  PG_RETURN_POINTER(sketch);
}

COLUMNAR_SQL_FUNCTION(columnar_percentile_final) {
  const auto* sketch = StateArgument<PercentileSketch>(fcinfo, 0);
  if (sketch == nullptr) PG_RETURN_NULL();
  // The rank that percentile_disc takes.
  const auto rank =
      static_cast<uint64_t>(std::ceil(sketch->fraction * static_cast<double>(sketch->total)));
  if (rank <= 1) PG_RETURN_FLOAT8(sketch->lowest);
  if (rank < static_cast<uint64_t>(sketch->total)) {
    uint64_t seen = 0;
    for (const CountTable::Entry& entry : sketch->bins.Sorted()) {
      seen += entry.count;
      if (seen >= rank) {
        PG_RETURN_FLOAT8(
            float8_min(float8_max(ValueOfBin(entry.key), sketch->lowest), sketch->highest));
      }
    }
  }
  PG_RETURN_FLOAT8(sketch->highest);
}

}  // namespace columnar
