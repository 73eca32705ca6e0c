#pragma once

// Functions of numeric values that fit 128 bits, as row functions, with PostgreSQL's scales.

#include <cstdint>
#include <optional>

#include "vector/numeric.h"

namespace columnar::decimal_math {

using Answer = std::optional<Decimal>;

inline Decimal FromInteger(int64_t value) { return {value, 0}; }
inline Decimal Negate(Decimal a) { return {-a.value, a.scale}; }
inline Decimal Absolute(Decimal a) { return a.value < 0 ? Negate(a) : a; }
inline Decimal Sign(Decimal a) { return {int{a.value > 0} - int{a.value < 0}, 0}; }

Answer Add(Decimal a, Decimal b);
Answer Subtract(Decimal a, Decimal b);
Answer Multiply(Decimal a, Decimal b);
Answer Divide(const NumericView& dividend, const NumericView& divisor);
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
