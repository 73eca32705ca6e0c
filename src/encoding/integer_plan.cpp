#include "encoding/integer_plan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace columnar {
namespace {

constexpr size_t kMaxIntegerSample = 96;

// Shorter streams cannot repay the header of a second encoding.
constexpr size_t kMinPlannedValues = 16;
constexpr size_t kMinByteCodedValues = 512;

// About what it takes to say where a patch goes, or how long a run is.
constexpr double kPositionBits = 8;

// The bits a value by which an encoding must beat plain bit packing.
constexpr double kSlowerMargin = 0.75;

int BitsFor(uint64_t distance) { return static_cast<int>(std::bit_width(distance)); }

Packing FullPacking(const IntegerSummary& summary) {
  const int width = BitsFor(Distance(summary.min, summary.max));
  return {summary.min, width, static_cast<double>(width)};
}

// Finds the window that is cheapest once the values outside it are stored as patches.
Packing ChoosePacking(Integers sorted, const IntegerSummary& summary) {
  Packing best = FullPacking(summary);
  const double patch_bits = kPositionBits + best.width;
  const size_t count = sorted.size();
  for (size_t dropped = 0; dropped <= count / 3; dropped += 1 + dropped / 2) {
    const size_t last = count - 1 - dropped;
    size_t first = 0;
    for (size_t i = 1; i <= dropped; ++i) {
      if (Distance(sorted[i], sorted[i + last]) < Distance(sorted[first], sorted[first + last])) {
        first = i;
      }
    }
    const uint64_t span = Distance(sorted[first], sorted[first + last]);
    const int width = BitsFor(span);
    const double bits =
        width + patch_bits * (static_cast<double>(dropped) + 0.5) / static_cast<double>(count);
    if (bits >= best.bits) continue;
    // Unsampled values lie on both sides, so the spare room is shared between them.
    const uint64_t spare = (uint64_t{1} << width) - 1 - span;
    const uint64_t below = std::min(spare / 2, Distance(summary.min, sorted[first]));
    best = {Advance(sorted[first], 0 - below), width, bits};
  }
  return best;
}

uint64_t CommonDivisor(Integers sample, int64_t base) {
  uint64_t divisor = 0;
  for (size_t i = 0; i < sample.size() && divisor != 1; ++i) {
    divisor = std::gcd(divisor, Distance(base, sample[i]));
  }
  return std::max<uint64_t>(divisor, 1);
}

double ScaledBits(const Packing& packing, uint64_t divisor) {
  return packing.bits - std::min(packing.width, BitsFor(divisor) - 1);
}

struct Frequencies {
  size_t distinct = 0;
  size_t singletons = 0;
  double entropy = 0;
};

Frequencies CountFrequencies(Integers sorted) {
  Frequencies result;
  for (size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
    while (end < sorted.size() && sorted[end] == sorted[begin]) ++end;
    ++result.distinct;
    result.singletons += end - begin == 1 ? 1 : 0;
    const float share = static_cast<float>(end - begin) / static_cast<float>(sorted.size());
    result.entropy -= share * std::log2(share);
  }
  return result;
}

}  // namespace

IntegerPlan PlanIntegers(Integers values, const IntegerSummary& summary, int levels, Codec codec) {
  COLUMNAR_ASSERT(summary.min != summary.max);
  IntegerPlan plan{.packing = FullPacking(summary)};
  if (levels <= 0 || values.size() < kMinPlannedValues) return plan;

  // One value from each stretch, at a scrambled place so that periodic data cannot hide.
  const size_t count = std::min(kMaxIntegerSample, values.size() / 4 + 4);
  const size_t stride = (values.size() - 1) / count;
  std::array<int64_t, kMaxIntegerSample> value_sample;
  std::array<int64_t, kMaxIntegerSample> delta_sample;
  size_t changes = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t scrambled = static_cast<uint32_t>(i * i * 0x9E3779B9U);
    const size_t at = 1 + i * (values.size() - 1) / count + (scrambled * stride >> 32);
    value_sample[i] = values[at];
    delta_sample[i] = static_cast<int64_t>(Distance(values[at - 1], values[at]));
    changes += delta_sample[i] != 0 ? 1 : 0;
  }
  std::sort(value_sample.begin(), value_sample.begin() + count);
  std::sort(delta_sample.begin(), delta_sample.begin() + count);
  const Integers sorted(value_sample.data(), count);
  const Integers deltas(delta_sample.data(), count);

  plan.packing = ChoosePacking(sorted, summary);
  double best = plan.packing.bits;
  const auto consider = [&](Encoding encoding, double bits) {
    if (bits >= best) return;
    best = bits;
    plan.encoding = encoding;
  };

  const int full_width = FullPacking(summary).width;
  const double change_rate = (static_cast<double>(changes) + 0.25) / static_cast<double>(count);
  consider(Encoding::kRunLength, change_rate * (kPositionBits + full_width));

  plan.divisor = CommonDivisor(sorted, summary.min);
  consider(Encoding::kScaled, ScaledBits(plan.packing, plan.divisor) + kSlowerMargin);

  const Packing delta_packing = ChoosePacking(deltas, {deltas.front(), deltas.back()});
  consider(Encoding::kDelta,
           ScaledBits(delta_packing, CommonDivisor(deltas, deltas.front())) + kSlowerMargin);

  const Frequencies frequencies = CountFrequencies(sorted);
  if (frequencies.singletons <= count / 2) {
    // Values that the sample met once stand for the many that it missed.
    const size_t entries =
        frequencies.distinct + frequencies.singletons * frequencies.singletons / 8;
    const double entry_bits =
        static_cast<double>(entries * full_width) / static_cast<double>(values.size());
    consider(Encoding::kDictionary, BitsFor(entries - 1) + entry_bits + kSlowerMargin);
  }
  if (codec == Codec::kZstd && full_width <= 8 && values.size() >= kMinByteCodedValues) {
    consider(Encoding::kByteCoded, std::max(frequencies.entropy, 1.0) + 2 * kSlowerMargin);
  }
  return plan;
}

}  // namespace columnar
