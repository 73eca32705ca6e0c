#include "vector/simd.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vector/simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "base/simd_slack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace columnar::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using columnar::HWY_NAMESPACE::LoadPastEnd;
using columnar::HWY_NAMESPACE::StorePastEnd;

// No vector is longer than a Buffer's slack.
template <typename T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;

template <typename D, typename Mask>
HWY_INLINE uint64_t BitsOf(D d, Mask mask) {
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(d, mask, bytes);
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return std::endian::native == std::endian::little ? bits : __builtin_bswap64(bits);
}

// Collects the places where `test`, given the first place of a vector, sets (or clears) a lane.
template <typename D, typename Test>
HWY_INLINE size_t CollectPlaces(D d, size_t begin, size_t count, bool set, uint16_t* out,
                                const Test& test) {
  const uint16_t* const start = out;
  const size_t end = begin + count;
  for (size_t base = begin; base < end; base += 64) {
    const size_t width = std::min<size_t>(64, end - base);
    uint64_t bits = 0;
    for (size_t i = 0; i < width; i += hn::Lanes(d)) bits |= BitsOf(d, test(base + i)) << i;
    if (!set) bits = ~bits;
    if (width < 64) bits &= (uint64_t{1} << width) - 1;
    if (bits == ~uint64_t{0}) {
      for (uint16_t i = 0; i < 64; ++i) out[i] = static_cast<uint16_t>(base) + i;
      out += 64;
      continue;
    }
    for (; bits != 0; bits &= bits - 1) *out++ = base + std::countr_zero(bits);
  }
  return out - start;
}

size_t SelectIntegersKernel(const int64_t* values, size_t begin, size_t count, int64_t low,
                            int64_t high, bool inside, uint16_t* out) {
  const Tag<int64_t> d;
  return CollectPlaces(d, begin, count, !inside, out, [&](size_t i) HWY_ATTR {
    const auto value = LoadPastEnd(d, values + i);
    return hn::Or(hn::Lt(value, hn::Set(d, low)), hn::Gt(value, hn::Set(d, high)));
  });
}

size_t SelectFloatsKernel(const double* values, size_t begin, size_t count, double low, double high,
                          bool inside, uint16_t* out) {
  const Tag<double> d;
  return CollectPlaces(d, begin, count, inside, out, [&](size_t i) HWY_ATTR {
    const auto value = LoadPastEnd(d, values + i);
    return hn::And(hn::Ge(value, hn::Set(d, low)), hn::Le(value, hn::Set(d, high)));
  });
}

size_t SelectCodeKernel(const uint16_t* codes, size_t begin, size_t count, uint16_t code,
                        bool equal, uint16_t* out) {
  const Tag<uint16_t> d;
  return CollectPlaces(d, begin, count, equal, out, [&](size_t i) HWY_ATTR {
    return hn::Eq(LoadPastEnd(d, codes + i), hn::Set(d, code));
  });
}

template <typename T>
HWY_INLINE size_t FindBreaks(const T* codes, size_t count, T step, uint16_t* out) {
  if (count < 2) return 0;
  const Tag<T> d;
  return CollectPlaces(d, 1, count - 1, false, out, [&](size_t i) HWY_ATTR {
    return hn::Eq(LoadPastEnd(d, codes + i),
                  hn::Add(LoadPastEnd(d, codes + i - 1), hn::Set(d, step)));
  });
}

size_t FindBreaks8Kernel(const uint8_t* codes, size_t count, uint16_t* out) {
  return FindBreaks<uint8_t>(codes, count, 0, out);
}

size_t FindBreaks16Kernel(const uint16_t* codes, size_t count, uint16_t step, uint16_t* out) {
  return FindBreaks(codes, count, step, out);
}

size_t FindBreaks64Kernel(const int64_t* codes, size_t count, uint16_t* out) {
  return FindBreaks<int64_t>(codes, count, 0, out);
}

size_t FindOutsideKernel(const int64_t* values, size_t begin, size_t end, int64_t low,
                         int64_t high) {
  const Tag<int64_t> d;
  for (size_t i = begin; i < end; i += hn::Lanes(d)) {
    const auto value = LoadPastEnd(d, values + i);
    const auto outside = hn::Or(hn::Lt(value, hn::Set(d, low)), hn::Gt(value, hn::Set(d, high)));
    if (!hn::AllFalse(d, outside)) return std::min(end, i + std::countr_zero(BitsOf(d, outside)));
  }
  return end;
}

void CountWithoutKernel(const uint16_t* missing, size_t missing_count, size_t count,
                        uint16_t* out) {
  const Tag<uint16_t> d;
  const auto lanes = hn::Iota(d, 0);
  size_t next = 0;
  for (size_t skipped = 0; skipped <= missing_count; ++skipped) {
    const size_t end = skipped < missing_count ? missing[skipped] : count;
    for (; next < end; next += hn::Lanes(d)) {
      StorePastEnd(hn::Add(lanes, hn::Set(d, static_cast<uint16_t>(next))), d,
                   out + next - skipped);
    }
    next = end + 1;
  }
}

void AddWeightedKernel(const uint16_t* codes, uint16_t weight, size_t count, uint16_t* sums) {
  const Tag<uint16_t> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto weighted = hn::Mul(LoadPastEnd(d, codes + i), hn::Set(d, weight));
    StorePastEnd(hn::Add(LoadPastEnd(d, sums + i), weighted), d, sums + i);
  }
}

// The lanes from `i` on that are before `count` and not NULL.
HWY_INLINE auto PresentLanes(const uint8_t* nulls, size_t i, size_t count) {
  const Tag<uint64_t> d;
  const auto in_range = hn::FirstN(d, std::min(count - i, hn::Lanes(d)));
  if (nulls == nullptr) return in_range;
  const hn::Rebind<uint8_t, decltype(d)> d8;
  const hn::Rebind<uint32_t, decltype(d)> d32;
  const auto flags = hn::PromoteTo(d, hn::PromoteTo(d32, LoadPastEnd(d8, nulls + i)));
  return hn::And(in_range, hn::Eq(flags, hn::Zero(d)));
}

IntegerSummary SummarizeIntegersKernel(const int64_t* values, const uint8_t* nulls, size_t count) {
  const Tag<int64_t> d;
  auto min = hn::Set(d, INT64_MAX);
  auto max = hn::Set(d, INT64_MIN);
  auto sum = hn::Zero(d);
  uint32_t present_count = 0;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto present = hn::RebindMask(d, PresentLanes(nulls, i, count));
    const auto value = LoadPastEnd(d, values + i);
    min = hn::IfThenElse(present, hn::Min(min, value), min);
    max = hn::IfThenElse(present, hn::Max(max, value), max);
    sum = hn::Add(sum, hn::IfThenElseZero(present, value));
    present_count += hn::CountTrue(d, present);
  }
  return {present_count, hn::GetLane(hn::MinOfLanes(d, min)), hn::GetLane(hn::MaxOfLanes(d, max)),
          hn::GetLane(hn::SumOfLanes(d, sum))};
}

FloatSummary SummarizeFloatsKernel(const double* values, const uint8_t* nulls, size_t count) {
  const Tag<double> d;
  auto min = hn::Set(d, std::numeric_limits<double>::infinity());
  auto max = hn::Neg(min);
  auto sum = hn::Zero(d);
  uint32_t present_count = 0;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto present = hn::RebindMask(d, PresentLanes(nulls, i, count));
    const auto value = LoadPastEnd(d, values + i);
    min = hn::IfThenElse(present, hn::Min(min, value), min);
    max = hn::IfThenElse(present, hn::Max(max, value), max);
    sum = hn::Add(sum, hn::IfThenElseZero(present, value));
    present_count += hn::CountTrue(d, present);
  }
  return {present_count, hn::GetLane(hn::MinOfLanes(d, min)), hn::GetLane(hn::MaxOfLanes(d, max)),
          hn::GetLane(hn::SumOfLanes(d, sum))};
}

// Compares the needle's first and last bytes at every place at once, and the rest where both agree.
size_t FindSubstringKernel(std::string_view text, size_t from, std::string_view needle) {
  if (text.size() < needle.size()) return std::string_view::npos;
  const Tag<uint8_t> d;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto first = hn::Set(d, static_cast<uint8_t>(needle.front()));
  const auto last = hn::Set(d, static_cast<uint8_t>(needle.back()));
  const size_t places = text.size() - needle.size() + 1;
  for (size_t i = from; i < places; i += hn::Lanes(d)) {
    const auto candidates = hn::And(hn::Eq(LoadPastEnd(d, bytes + i), first),
                                    hn::Eq(LoadPastEnd(d, bytes + i + needle.size() - 1), last));
    for (uint64_t bits = BitsOf(d, candidates); bits != 0; bits &= bits - 1) {
      const size_t place = i + std::countr_zero(bits);
      if (place >= places) break;
      if (std::memcmp(bytes + place, needle.data(), needle.size()) == 0) return place;
    }
  }
  return std::string_view::npos;
}

bool SwapAsciiCaseKernel(std::string_view text, char first_letter, char* out) {
  const Tag<int8_t> d;
  const auto* from = reinterpret_cast<const int8_t*>(text.data());
  auto seen = hn::Zero(d);
  for (size_t i = 0; i < text.size(); i += hn::Lanes(d)) {
    const auto bytes = hn::IfThenElseZero(hn::FirstN(d, std::min(text.size() - i, hn::Lanes(d))),
                                          LoadPastEnd(d, from + i));
    const auto changes = hn::And(hn::Gt(bytes, hn::Set(d, first_letter - 1)),
                                 hn::Lt(bytes, hn::Set(d, first_letter + 26)));
    StorePastEnd(hn::Xor(bytes, hn::IfThenElseZero(changes, hn::Set(d, 'a' - 'A'))), d,
                 reinterpret_cast<int8_t*>(out) + i);
    seen = hn::Or(seen, bytes);
  }
  return hn::AllFalse(d, hn::Lt(seen, hn::Zero(d)));
}

size_t CountUtf8CharactersKernel(std::string_view text) {
  const Tag<int8_t> d;
  const auto* bytes = reinterpret_cast<const int8_t*>(text.data());
  size_t count = text.size();
  for (size_t i = 0; i < text.size(); i += hn::Lanes(d)) {
    const auto follows = hn::Lt(LoadPastEnd(d, bytes + i), hn::Set(d, static_cast<int8_t>(0xC0)));
    count -=
        hn::CountTrue(d, hn::And(follows, hn::FirstN(d, std::min(text.size() - i, hn::Lanes(d)))));
  }
  return count;
}

int64_t CompiledTarget() { return HWY_TARGET; }

}  // namespace columnar::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace columnar::simd {

HWY_EXPORT(SelectIntegersKernel);
HWY_EXPORT(SelectFloatsKernel);
HWY_EXPORT(SelectCodeKernel);
HWY_EXPORT(FindBreaks8Kernel);
HWY_EXPORT(FindBreaks16Kernel);
HWY_EXPORT(FindBreaks64Kernel);
HWY_EXPORT(FindOutsideKernel);
HWY_EXPORT(CountWithoutKernel);
HWY_EXPORT(AddWeightedKernel);
HWY_EXPORT(SummarizeIntegersKernel);
HWY_EXPORT(SummarizeFloatsKernel);
HWY_EXPORT(FindSubstringKernel);
HWY_EXPORT(SwapAsciiCaseKernel);
HWY_EXPORT(CountUtf8CharactersKernel);
HWY_EXPORT(CompiledTarget);

void CapLevel(Level level) {
  // A better target has a lower bit.
  constexpr int64_t kBestAllowed[] = {HWY_EMU128, HWY_SSE4, HWY_AVX2, 1};
  hwy::DisableTargets(kBestAllowed[static_cast<int>(level)] - 1);
}

const char* LevelInUse() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(CompiledTarget)()); }

size_t SelectIntegers(const int64_t* values, size_t begin, size_t count, int64_t low, int64_t high,
                      bool inside, uint16_t* out) {
  return HWY_DYNAMIC_DISPATCH(SelectIntegersKernel)(values, begin, count, low, high, inside, out);
}

size_t SelectFloats(const double* values, size_t begin, size_t count, double low, double high,
                    bool inside, uint16_t* out) {
  return HWY_DYNAMIC_DISPATCH(SelectFloatsKernel)(values, begin, count, low, high, inside, out);
}

size_t SelectCode(const uint16_t* codes, size_t begin, size_t count, uint16_t code, bool equal,
                  uint16_t* out) {
  return HWY_DYNAMIC_DISPATCH(SelectCodeKernel)(codes, begin, count, code, equal, out);
}

size_t FindChanges(const uint8_t* codes, size_t count, uint16_t* out) {
  return HWY_DYNAMIC_DISPATCH(FindBreaks8Kernel)(codes, count, out);
}

size_t FindChanges(const uint16_t* codes, size_t count, uint16_t* out) {
  return HWY_DYNAMIC_DISPATCH(FindBreaks16Kernel)(codes, count, 0, out);
}

size_t FindChanges(const int64_t* codes, size_t count, uint16_t* out) {
  return HWY_DYNAMIC_DISPATCH(FindBreaks64Kernel)(codes, count, out);
}

size_t FindGaps(const uint16_t* rows, size_t count, uint16_t* out) {
  return HWY_DYNAMIC_DISPATCH(FindBreaks16Kernel)(rows, count, 1, out);
}

size_t FindOutside(const int64_t* values, size_t begin, size_t end, int64_t low, int64_t high) {
  return HWY_DYNAMIC_DISPATCH(FindOutsideKernel)(values, begin, end, low, high);
}

void CountWithout(const uint16_t* missing, size_t missing_count, size_t count, uint16_t* out) {
  HWY_DYNAMIC_DISPATCH(CountWithoutKernel)(missing, missing_count, count, out);
}

void AddWeighted(const uint16_t* codes, uint16_t weight, size_t count, uint16_t* sums) {
  HWY_DYNAMIC_DISPATCH(AddWeightedKernel)(codes, weight, count, sums);
}

IntegerSummary SummarizeIntegers(const int64_t* values, const uint8_t* nulls, size_t count) {
  return HWY_DYNAMIC_DISPATCH(SummarizeIntegersKernel)(values, nulls, count);
}

FloatSummary SummarizeFloats(const double* values, const uint8_t* nulls, size_t count) {
  return HWY_DYNAMIC_DISPATCH(SummarizeFloatsKernel)(values, nulls, count);
}

size_t FindSubstring(std::string_view text, size_t from, std::string_view needle) {
  return HWY_DYNAMIC_DISPATCH(FindSubstringKernel)(text, from, needle);
}

bool SwapAsciiCase(std::string_view text, char first_letter, char* out) {
  return HWY_DYNAMIC_DISPATCH(SwapAsciiCaseKernel)(text, first_letter, out);
}

size_t CountUtf8Characters(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(CountUtf8CharactersKernel)(text);
}

}  // namespace columnar::simd
#endif
