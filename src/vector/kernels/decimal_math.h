#pragma once

// Functions of numeric values that fit 128 bits, as row functions, with PostgreSQL's scales.

#include <cstdint>
#include <optional>
#include <utility>

#include "vector/numeric.h"

namespace columnar::decimal_math {

using Answer = std::optional<Decimal>;

inline constexpr int kMostDigits = 38;  // that 128 bits always hold

inline Decimal FromInteger(int64_t value) { return {value, 0}; }
inline Decimal Negate(Decimal a) { return {-a.value, a.scale}; }
inline Decimal Absolute(Decimal a) { return a.value < 0 ? Negate(a) : a; }
inline Decimal Sign(Decimal a) { return {int{a.value > 0} - int{a.value < 0}, 0}; }

// These return false if a value would overflow.
inline bool ShiftLeft(__int128& value, int digits) {
  return digits == 0 ||
         (digits <= kMostDigits && !__builtin_mul_overflow(value, PowerOfTen(digits), &value));
}

inline bool RaiseScale(Decimal& a, int scale) {
  return ShiftLeft(a.value, scale - std::exchange(a.scale, scale));
}

inline bool AlignScales(Decimal& a, Decimal& b) {
  return a.scale < b.scale ? RaiseScale(a, b.scale) : RaiseScale(b, a.scale);
}

inline Answer Add(Decimal a, Decimal b) {
  if (!AlignScales(a, b) || __builtin_add_overflow(a.value, b.value, &a.value)) return {};
  return a;
}

inline Answer Subtract(Decimal a, Decimal b) { return Add(a, Negate(b)); }

inline Answer Multiply(Decimal a, Decimal b) {
  if (__builtin_mul_overflow(a.value, b.value, &a.value)) return std::nullopt;
  return Decimal{a.value, a.scale + b.scale};
}

Answer Divide(Decimal dividend, Decimal divisor);
Answer Remainder(Decimal a, Decimal b);

// `scale` may be negative.
Answer RoundTo(Decimal a, int64_t scale);
Answer TruncateTo(Decimal a, int64_t scale);
inline Answer Round(Decimal a) { return RoundTo(a, 0); }
inline Answer Truncate(Decimal a) { return TruncateTo(a, 0); }
Decimal Floor(Decimal a);
inline Decimal Ceiling(Decimal a) { return Negate(Floor(Negate(a))); }

// The cast to numeric(precision, scale).
Answer Constrain(Decimal a, int64_t type_modifier);

template <typename T>
std::optional<int64_t> ToInteger(Decimal a) {
  const Answer rounded = Round(a);
  if (!rounded || static_cast<T>(rounded->value) != rounded->value) return std::nullopt;
  return static_cast<T>(rounded->value);
}

std::optional<int64_t> WidthBucket(Decimal x, Decimal low, Decimal high, int64_t count);

// Three-way, for values of any size.
int Compare(const NumericView& a, const NumericView& b);

}  // namespace columnar::decimal_math
