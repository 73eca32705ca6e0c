#include "encoding/simd_kernels.h"

#include <algorithm>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "encoding/simd_kernels.cpp"  // NOLINT(bugprone-suspicious-include)
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "base/simd_slack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace columnar::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kPackRowBytes = 64;

template <typename Word>
constexpr size_t kWordsInRow = kPackRowBytes / sizeof(Word);

// Packs one group of values, less `base`, into `width` rows of words.
template <typename Word>
HWY_INLINE void PackGroup(const Word* values, Word base, int width, char* out) {
  constexpr int kBits = 8 * sizeof(Word);
  const hn::CappedTag<Word, kWordsInRow<Word>> d;
  const auto mask = hn::Set(d, static_cast<Word>(UINT64_MAX >> (64 - width)));
  for (size_t lane = 0; lane < kWordsInRow<Word>; lane += hn::Lanes(d)) {
    Word* words = reinterpret_cast<Word*>(out) + lane;
    auto word = hn::Zero(d);
    int filled = 0;
    for (size_t i = lane; i < kPackGroupValues; i += kWordsInRow<Word>) {
      const auto value = hn::And(hn::Sub(hn::LoadU(d, values + i), hn::Set(d, base)), mask);
      word = hn::Or(word, hn::ShiftLeftSame(value, filled));
      filled += width;
      if (filled >= kBits) {
        hn::StoreU(word, d, words);
        words += kWordsInRow<Word>;
        filled -= kBits;
        word = filled == 0 ? hn::Zero(d) : hn::ShiftRightSame(value, width - filled);
      }
    }
  }
}

template <typename Word>
HWY_INLINE void UnpackGroup(const char* packed, Word base, int width, Word* out) {
  constexpr unsigned kBits = 8 * sizeof(Word);
  const hn::CappedTag<Word, kWordsInRow<Word>> d;
  const auto mask = hn::Set(d, static_cast<Word>(UINT64_MAX >> (64 - width)));
  for (unsigned bit = 0; bit < kBits * width; bit += width, out += kWordsInRow<Word>) {
    const auto* words = reinterpret_cast<const Word*>(packed + bit / kBits * kPackRowBytes);
    const unsigned shift = bit % kBits;
    // A value that ends in its first word takes bits from that word again, which the mask drops.
    const Word* spill = shift + width > kBits ? words + kWordsInRow<Word> : words;
    for (size_t lane = 0; lane < kWordsInRow<Word>; lane += hn::Lanes(d)) {
      const auto low = hn::ShiftRightSame(hn::LoadU(d, words + lane), static_cast<int>(shift));
      const auto high =
          hn::ShiftLeftSame(hn::LoadU(d, spill + lane), static_cast<int>(-shift % kBits));
      hn::StoreU(hn::Add(hn::And(hn::Or(low, high), mask), hn::Set(d, base)), d, out + lane);
    }
  }
}

template <typename Wide, typename Narrow>
HWY_INLINE void NarrowGroup(const Wide* values, Narrow* out) {
  const hn::ScalableTag<Wide> d;
  const hn::Rebind<Narrow, decltype(d)> narrow;
  for (size_t i = 0; i < kPackGroupValues; i += hn::Lanes(d)) {
    hn::StoreU(hn::TruncateTo(narrow, hn::LoadU(d, values + i)), narrow, out + i);
  }
}

HWY_INLINE void WidenGroup(const uint16_t* values, uint64_t base, uint64_t* out) {
  const hn::ScalableTag<uint64_t> d;
  const hn::Rebind<uint32_t, decltype(d)> half;
  const hn::Rebind<uint16_t, decltype(d)> quarter;
  for (size_t i = 0; i < kPackGroupValues; i += hn::Lanes(d)) {
    const auto wide = hn::PromoteTo(d, hn::PromoteTo(half, hn::LoadU(quarter, values + i)));
    hn::StoreU(hn::Add(wide, hn::Set(d, base)), d, out + i);
  }
}

void PackWords(const int64_t* values, size_t groups, int64_t base, int width, char* out) {
  for (; groups > 0; --groups, values += kPackGroupValues, out += width * kPackRowBytes) {
    const auto* wide = reinterpret_cast<const uint64_t*>(values);
    if (width > kMaxNarrowWidth) {
      PackGroup<uint64_t>(wide, base, width, out);
    } else {
      HWY_ALIGN uint16_t narrow[kPackGroupValues];
      NarrowGroup(wide, narrow);
      PackGroup<uint16_t>(narrow, base, width, out);
    }
  }
}

template <typename T>
HWY_INLINE void UnpackWords(const char* packed, size_t groups, int64_t base, int width, T* out) {
  HWY_ALIGN uint16_t narrow[kPackGroupValues];
  for (; groups > 0; --groups, packed += width * kPackRowBytes, out += kPackGroupValues) {
    if constexpr (std::is_same_v<T, uint64_t>) {
      if (width > kMaxNarrowWidth) {
        UnpackGroup<uint64_t>(packed, base, width, out);
      } else {
        UnpackGroup<uint16_t>(packed, 0, width, narrow);
        WidenGroup(narrow, base, out);
      }
    } else if (width > kMaxNarrowWidth) {
      HWY_ALIGN uint64_t wide[kPackGroupValues];
      UnpackGroup<uint64_t>(packed, base, width, wide);
      NarrowGroup(wide, out);
    } else if constexpr (std::is_same_v<T, uint16_t>) {
      UnpackGroup<uint16_t>(packed, base, width, out);
    } else {
      UnpackGroup<uint16_t>(packed, base, width, narrow);
      NarrowGroup(narrow, out);
    }
  }
}

void UnpackTo64(const char* packed, size_t groups, int64_t base, int width, int64_t* out) {
  UnpackWords(packed, groups, base, width, reinterpret_cast<uint64_t*>(out));
}
void UnpackTo16(const char* packed, size_t groups, int64_t base, int width, uint16_t* out) {
  UnpackWords(packed, groups, base, width, out);
}
void UnpackTo8(const char* packed, size_t groups, int64_t base, int width, uint8_t* out) {
  UnpackWords(packed, groups, base, width, out);
}

void Accumulate64(uint64_t* values, size_t count, uint64_t sum) {
  size_t i = 0;
  // Narrower vectors are no faster than the plain loop.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const hn::ScalableTag<uint64_t> d;
  const auto add_shifted = [d](auto sums, uint64_t lanes) HWY_ATTR {
    const auto from = hn::IndicesFromVec(d, hn::And(hn::Iota(d, 8 - lanes), hn::Set(d, 7)));
    return hn::Add(sums,
                   hn::IfThenZeroElse(hn::FirstN(d, lanes), hn::TableLookupLanes(sums, from)));
  };
  auto carry = hn::Set(d, sum);
  for (; i + 8 <= count; i += 8) {
    const auto sums = add_shifted(add_shifted(add_shifted(hn::LoadU(d, values + i), 1), 2), 4);
    hn::StoreU(hn::Add(sums, carry), d, values + i);
    carry = hn::Add(carry, hn::TableLookupLanes(sums, hn::IndicesFromVec(d, hn::Set(d, 7))));
  }
  sum = hn::GetLane(carry);
#endif
#pragma GCC unroll 8
  for (; i < count; ++i) values[i] = sum += values[i];
}

void Summarize(const int64_t* values, size_t count, IntegerSummary* out) {
  const hn::ScalableTag<int64_t> d;
  auto least = hn::Set(d, INT64_MAX);
  auto greatest = hn::Set(d, INT64_MIN);
  auto sum = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto value = hn::LoadU(d, values + i);
    least = hn::Min(least, value);
    greatest = hn::Max(greatest, value);
    sum = hn::Add(sum, value);
  }
  *out = {hn::GetLane(hn::MinOfLanes(d, least)), hn::GetLane(hn::MaxOfLanes(d, greatest)),
          hn::GetLane(hn::SumOfLanes(d, sum))};
  for (; i < count; ++i) {
    *out = {std::min(out->min, values[i]), std::max(out->max, values[i]),
            static_cast<int64_t>(static_cast<uint64_t>(out->wrapped_sum) + values[i])};
  }
}

template <typename T>
HWY_INLINE T Greatest(const T* values, size_t count) {
  constexpr size_t kMaxLanes = 64 / sizeof(T);
  const hn::CappedTag<T, kMaxLanes> d;
  auto greatest = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    greatest = hn::Max(greatest, hn::LoadU(d, values + i));
  }
  T lanes[kMaxLanes] = {};
  hn::StoreU(greatest, d, lanes);
  T result = *std::max_element(lanes, lanes + kMaxLanes);
  for (; i < count; ++i) result = std::max(result, values[i]);
  return result;
}

uint16_t Greatest16(const uint16_t* values, size_t count) { return Greatest(values, count); }
uint8_t Greatest8(const uint8_t* values, size_t count) { return Greatest(values, count); }

size_t CountEqualBytes(const uint8_t* values, size_t count, uint8_t value) {
  const hn::ScalableTag<uint8_t> d;
  size_t equal = 0;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    equal += hn::CountTrue(d, hn::Eq(hn::LoadU(d, values + i), hn::Set(d, value)));
  }
  return equal + std::count(values + i, values + count, value);
}

void FlagUnequalBytes(uint8_t* values, size_t count, uint8_t value) {
  const hn::ScalableTag<uint8_t> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto equal = hn::Eq(hn::LoadU(d, values + i), hn::Set(d, value));
    hn::StoreU(hn::IfThenZeroElse(equal, hn::Set(d, 1)), d, values + i);
  }
  for (; i < count; ++i) values[i] = values[i] == value ? 0 : 1;
}

void LookUp(const uint16_t* codes, size_t count, const uint8_t* table, size_t size, uint8_t* out) {
  size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<uint8_t> d;
  HWY_ALIGN uint8_t small[16] = {};
  if (size <= sizeof small) {
    std::copy_n(table, size, small);
    const auto entries = hn::LoadDup128(d, small);
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(codes + i);
      const auto low = hn::ConcatEven(d, hn::LoadU(d, bytes + hn::Lanes(d)), hn::LoadU(d, bytes));
      hn::StoreU(hn::TableLookupBytes(entries, low), d, out + i);
    }
  }
#else
  static_cast<void>(size);
#endif
  for (; i < count; ++i) out[i] = table[codes[i]];
}

size_t FindEqualWord(const uint64_t* values, size_t count, uint64_t value) {
  const hn::ScalableTag<uint64_t> d;
  size_t i = 0;
  while (i + hn::Lanes(d) <= count &&
         hn::AllFalse(d, hn::Eq(hn::LoadU(d, values + i), hn::Set(d, value)))) {
    i += hn::Lanes(d);
  }
  return std::find(values + i, values + count, value) - values;
}

// Adding a small integer to this number's bits adds it to the number, which converts it faster than
// the instruction sets without a 64-bit conversion can.
template <typename Tag>
HWY_INLINE auto LoadDigits(Tag d, const int64_t* digits) {
  const hn::RebindToSigned<Tag> integer_tag;
  const auto magic = hn::Set(d, 0x1.8p52);
  const auto bits = hn::Add(hn::LoadU(integer_tag, digits), hn::BitCast(integer_tag, magic));
  return hn::Sub(hn::BitCast(d, bits), magic);
}

void Divide(const int64_t* digits, size_t count, double power, double* out) {
  const hn::ScalableTag<double> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    hn::StoreU(hn::Div(LoadDigits(d, digits + i), hn::Set(d, power)), d, out + i);
  }
  for (; i < count; ++i) out[i] = static_cast<double>(digits[i]) / power;
}

void MultiplyAsFloat(const int64_t* digits, size_t count, double fraction, double* out) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> float_tag;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto product = hn::Mul(LoadDigits(d, digits + i), hn::Set(d, fraction));
    hn::StoreU(hn::PromoteTo(d, hn::DemoteTo(float_tag, product)), d, out + i);
  }
  for (; i < count; ++i) out[i] = static_cast<float>(static_cast<double>(digits[i]) * fraction);
}

void Classify(const uint8_t* text, size_t size, uint64_t* words, uint64_t* digits) {
  const hn::CappedTag<uint8_t, 64> d;
  const auto bits_of = [d](auto mask) HWY_ATTR {
    uint64_t bits = 0;
    hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
    return bits;
  };
  for (size_t step = 0; step * 64 < size; ++step) {
    words[step] = digits[step] = 0;
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      const auto c = LoadPastEnd(d, text + step * 64 + lane);
      const auto digit = hn::Lt(hn::Sub(c, hn::Set(d, '0')), hn::Set(d, 10));
      const auto letter =
          hn::Lt(hn::Sub(hn::Or(c, hn::Set(d, 0x20)), hn::Set(d, 'a')), hn::Set(d, 26));
      words[step] |= bits_of(hn::Or(hn::Or(digit, letter), hn::Gt(c, hn::Set(d, 0x7F)))) << lane;
      digits[step] |= bits_of(digit) << lane;
    }
  }
}

// Gives 0xFF for what is not a digit.
template <typename Tag>
HWY_INLINE auto NibblesOf(Tag d, hn::Vec<Tag> characters, uint8_t ten) {
  const auto decimal = hn::Sub(characters, hn::Set(d, '0'));
  const auto letter = hn::Sub(characters, hn::Set(d, ten));
  return hn::IfThenElse(hn::Lt(decimal, hn::Set(d, 10)), decimal,
                        hn::IfThenElse(hn::Lt(letter, hn::Set(d, 6)),
                                       hn::Add(letter, hn::Set(d, 10)), hn::Set(d, 0xFF)));
}

bool ParseHex(const uint8_t* digits, size_t bytes, uint8_t ten, uint8_t* out) {
  const hn::ScalableTag<uint8_t> d;
  auto seen = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= bytes; i += hn::Lanes(d)) {
    auto high = hn::Zero(d);
    auto low = hn::Zero(d);
    hn::LoadInterleaved2(d, digits + 2 * i, high, low);
    high = NibblesOf(d, high, ten);
    low = NibblesOf(d, low, ten);
    seen = hn::Or(seen, hn::Or(high, low));
    hn::StoreU(hn::Or(hn::ShiftLeft<4>(high), low), d, out + i);
  }
  const auto nibble = [ten](uint8_t c) {
    return c >= '0' && c <= '9' ? c - '0' : c >= ten && c < ten + 6 ? c - ten + 10 : 0xFF;
  };
  int seen_in_tail = 0;
  for (; i < bytes; ++i) {
    const int high = nibble(digits[2 * i]);
    const int low = nibble(digits[2 * i + 1]);
    seen_in_tail |= high | low;
    out[i] = static_cast<uint8_t>(high << 4 | low);
  }
  return seen_in_tail < 16 && hn::AllTrue(d, hn::Lt(seen, hn::Set(d, 16)));
}

template <typename Tag>
HWY_INLINE auto DigitsOf(Tag d, hn::Vec<Tag> nibbles, uint8_t ten) {
  return hn::Add(nibbles, hn::IfThenElse(hn::Lt(nibbles, hn::Set(d, 10)), hn::Set(d, '0'),
                                         hn::Set(d, static_cast<uint8_t>(ten - 10))));
}

void FormatHex(const uint8_t* binary, size_t bytes, uint8_t ten, uint8_t* out) {
  const hn::ScalableTag<uint8_t> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= bytes; i += hn::Lanes(d)) {
    const auto value = hn::LoadU(d, binary + i);
    hn::StoreInterleaved2(DigitsOf(d, hn::ShiftRight<4>(value), ten),
                          DigitsOf(d, hn::And(value, hn::Set(d, 0x0F)), ten), d, out + 2 * i);
  }
  const auto digit = [ten](int nibble) { return nibble + (nibble < 10 ? '0' : ten - 10); };
  for (; i < bytes; ++i) {
    out[2 * i] = digit(binary[i] >> 4);
    out[2 * i + 1] = digit(binary[i] & 0x0F);
  }
}

}  // namespace columnar::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace columnar {

HWY_EXPORT(PackWords);
HWY_EXPORT(UnpackTo64);
HWY_EXPORT(UnpackTo16);
HWY_EXPORT(UnpackTo8);
HWY_EXPORT(Accumulate64);
HWY_EXPORT(Summarize);
HWY_EXPORT(Greatest16);
HWY_EXPORT(Greatest8);
HWY_EXPORT(CountEqualBytes);
HWY_EXPORT(FlagUnequalBytes);
HWY_EXPORT(LookUp);
HWY_EXPORT(FindEqualWord);
HWY_EXPORT(Divide);
HWY_EXPORT(MultiplyAsFloat);
HWY_EXPORT(Classify);
HWY_EXPORT(ParseHex);
HWY_EXPORT(FormatHex);

void PackGroups(const int64_t* values, size_t groups, int64_t base, int width, char* out) {
  HWY_DYNAMIC_DISPATCH(PackWords)(values, groups, base, width, out);
}

void UnpackGroups(const char* packed, size_t groups, int64_t base, int width, int64_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackTo64)(packed, groups, base, width, out);
}

void UnpackGroups(const char* packed, size_t groups, int64_t base, int width, uint16_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackTo16)(packed, groups, base, width, out);
}

void UnpackGroups(const char* packed, size_t groups, int64_t base, int width, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackTo8)(packed, groups, base, width, out);
}

void AccumulateIntegers(std::span<int64_t> values, int64_t start) {
  HWY_DYNAMIC_DISPATCH(Accumulate64)
  (reinterpret_cast<uint64_t*>(values.data()), values.size(), start);
}

IntegerSummary SummarizeIntegers(std::span<const int64_t> values) {
  IntegerSummary summary;
  HWY_DYNAMIC_DISPATCH(Summarize)(values.data(), values.size(), &summary);
  return summary;
}

uint16_t GreatestOf(std::span<const uint16_t> values) {
  return HWY_DYNAMIC_DISPATCH(Greatest16)(values.data(), values.size());
}

uint8_t GreatestOf(std::span<const uint8_t> values) {
  return HWY_DYNAMIC_DISPATCH(Greatest8)(values.data(), values.size());
}

size_t CountEqual(std::span<const uint8_t> values, uint8_t value) {
  return HWY_DYNAMIC_DISPATCH(CountEqualBytes)(values.data(), values.size(), value);
}

void FlagUnequal(std::span<uint8_t> values, uint8_t value) {
  HWY_DYNAMIC_DISPATCH(FlagUnequalBytes)(values.data(), values.size(), value);
}

void LookUpBytes(std::span<const uint16_t> codes, std::span<const uint8_t> table, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(LookUp)(codes.data(), codes.size(), table.data(), table.size(), out);
}

size_t FindEqual(std::span<const uint64_t> values, uint64_t value) {
  return HWY_DYNAMIC_DISPATCH(FindEqualWord)(values.data(), values.size(), value);
}

void DivideDigits(std::span<const int64_t> digits, double power, double* out) {
  HWY_DYNAMIC_DISPATCH(Divide)(digits.data(), digits.size(), power, out);
}

void MultiplyDigitsAsFloat(std::span<const int64_t> digits, double fraction, double* out) {
  HWY_DYNAMIC_DISPATCH(MultiplyAsFloat)(digits.data(), digits.size(), fraction, out);
}

void ClassifyCharacters(const char* text, size_t size, uint64_t* words, uint64_t* digits) {
  HWY_DYNAMIC_DISPATCH(Classify)(reinterpret_cast<const uint8_t*>(text), size, words, digits);
}

bool ParseHexDigits(const char* digits, size_t bytes, char ten, char* out) {
  const auto parse = HWY_DYNAMIC_DISPATCH(ParseHex);
  return parse(reinterpret_cast<const uint8_t*>(digits), bytes, ten,
               reinterpret_cast<uint8_t*>(out));
}

void FormatHexDigits(const char* binary, size_t bytes, char ten, char* out) {
  const auto format = HWY_DYNAMIC_DISPATCH(FormatHex);
  format(reinterpret_cast<const uint8_t*>(binary), bytes, ten, reinterpret_cast<uint8_t*>(out));
}

}  // namespace columnar
#endif  // HWY_ONCE
