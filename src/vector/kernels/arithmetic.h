#pragma once

// Arithmetic and casts of integers and floats, as row functions. T is the result's type: int16_t,
// int32_t, int64_t, float or double. Whatever PostgreSQL would raise an error for is declined.

#include <cmath>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace columnar::arithmetic {

// How a Column holds a T.
template <typename T>
using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
template <typename T>
using Answer = std::optional<Wide<T>>;

template <typename T>
Answer<T> FromInteger(int64_t value) {
  const auto narrow = static_cast<T>(value);
  if constexpr (std::is_integral_v<T>) {
    if (narrow != value) return std::nullopt;
  }
  return narrow;
}

template <typename T>
Answer<T> FromFloat(double value) {
  if constexpr (std::is_integral_v<T>) {
    // Unlike the greatest integer, the least is exact as a float.
    constexpr auto kLeast = static_cast<double>(std::numeric_limits<T>::min());
    const double rounded = std::rint(value);
    if (!(rounded >= kLeast && rounded < -kLeast)) return std::nullopt;
    return static_cast<int64_t>(rounded);
  } else {
    const auto narrow = static_cast<T>(value);
    if (std::isinf(narrow) != std::isinf(value) || (narrow == 0) != (value == 0)) return {};
    return narrow;
  }
}

// Declines a float that has overflowed, or that is zero although `may_be_zero` is not set.
inline std::optional<double> UnlessOutOfRange(double result, double a, double b, bool may_be_zero) {
  if (std::isinf(result) && !std::isinf(a) && !std::isinf(b)) [[unlikely]] {
    return std::nullopt;
  }
  if (result == 0 && !may_be_zero) return std::nullopt;
  return result;
}

template <typename T>
Answer<T> Add(Wide<T> a, Wide<T> b) {
  if constexpr (std::is_integral_v<T>) {
    return __builtin_add_overflow(a, b, &a) ? std::nullopt : FromInteger<T>(a);
  } else {
    return UnlessOutOfRange(static_cast<T>(a) + static_cast<T>(b), a, b, true);
  }
}

template <typename T>
Answer<T> Subtract(Wide<T> a, Wide<T> b) {
  if constexpr (std::is_integral_v<T>) {
    return __builtin_sub_overflow(a, b, &a) ? std::nullopt : FromInteger<T>(a);
  } else {
    return UnlessOutOfRange(static_cast<T>(a) - static_cast<T>(b), a, b, true);
  }
}

template <typename T>
Answer<T> Multiply(Wide<T> a, Wide<T> b) {
  if constexpr (std::is_integral_v<T>) {
    return __builtin_mul_overflow(a, b, &a) ? std::nullopt : FromInteger<T>(a);
  } else {
    return UnlessOutOfRange(static_cast<T>(a) * static_cast<T>(b), a, b, a == 0 || b == 0);
  }
}

template <typename T>
Answer<T> Negate(Wide<T> a) {
  if constexpr (std::is_integral_v<T>) return Subtract<T>(0, a);
  return -a;
}

template <typename T>
Answer<T> Divide(Wide<T> a, Wide<T> b) {
  if (b == 0) return std::nullopt;
  if constexpr (std::is_integral_v<T>) {
    // The processor traps on the least integer divided by -1, and is quicker with 32 bits.
    if (b == -1) return Negate<T>(a);
    if ((a | b) >> 32 == 0) return static_cast<uint32_t>(a) / static_cast<uint32_t>(b);
    return a / b;
  } else {
    return UnlessOutOfRange(static_cast<T>(a) / static_cast<T>(b), a, b, a == 0);
  }
}

inline std::optional<int64_t> Remainder(int64_t a, int64_t b) {
  if (b == 0) return std::nullopt;
  if ((a | b) >> 32 == 0) return static_cast<uint32_t>(a) % static_cast<uint32_t>(b);
  return b == -1 ? 0 : a % b;
}

template <typename T>
Answer<T> Absolute(Wide<T> a) {
  if constexpr (std::is_integral_v<T>) {
    return a < 0 ? Negate<T>(a) : a;
  } else {
    return std::fabs(a);
  }
}

inline int64_t BitwiseAnd(int64_t a, int64_t b) { return a & b; }
inline int64_t BitwiseOr(int64_t a, int64_t b) { return a | b; }
inline int64_t BitwiseXor(int64_t a, int64_t b) { return a ^ b; }

// What a count beyond the width does is up to the processor.
template <typename T>
std::optional<int64_t> ShiftedLeft(int64_t a, int64_t count) {
  if (static_cast<uint64_t>(count) >= 8 * sizeof(T)) return std::nullopt;
  return static_cast<T>(a << count);
}
template <typename T>
std::optional<int64_t> ShiftedRight(int64_t a, int64_t count) {
  if (static_cast<uint64_t>(count) >= 8 * sizeof(T)) return std::nullopt;
  return a >> count;
}

}  // namespace columnar::arithmetic
