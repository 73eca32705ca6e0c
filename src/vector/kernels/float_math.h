#pragma once

// Functions of double precision, as row functions. They call the C library, as PostgreSQL does.

#include <cmath>
#include <cstdint>
#include <optional>

namespace columnar::float_math {

inline double Round(double x) { return std::rint(x); }
inline double Truncate(double x) { return std::trunc(x); }
inline double Floor(double x) { return std::floor(x); }
inline double Ceiling(double x) { return std::ceil(x); }
inline double Sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }

inline std::optional<double> SquareRoot(double x) {
  return x >= 0 ? std::optional(std::sqrt(x)) : std::nullopt;
}

inline std::optional<double> NaturalLogarithm(double x) {
  return x > 0 ? std::optional(std::log(x)) : std::nullopt;
}

inline std::optional<double> CommonLogarithm(double x) {
  return x > 0 ? std::optional(std::log10(x)) : std::nullopt;
}

inline std::optional<double> Exponential(double x) {
  const double result = std::exp(x);
  return std::isnormal(result) ? std::optional(result) : std::nullopt;
}

inline std::optional<double> Power(double base, double exponent) {
  if (!std::isfinite(base) || !std::isfinite(exponent)) return std::nullopt;
  const double result = std::pow(base, exponent);
  return std::isnormal(result) || (base == 0 && exponent > 0) ? std::optional(result)
                                                              : std::nullopt;
}

inline std::optional<int64_t> WidthBucket(double x, double low, double high, int64_t count) {
  const double width = high - low;
  if (count <= 0 || count == INT32_MAX || std::isnan(x) || !std::isnormal(width)) return {};
  if (width > 0 ? x < low : x > low) return 0;
  if (width > 0 ? x >= high : x <= high) return count + 1;
  // Versions of PostgreSQL differ in what they compute first, which can matter at a boundary.
  const auto buckets = static_cast<double>(count);
  const double bucket = std::floor(buckets * (x - low) / width + 1);
  if (bucket != std::floor(buckets * ((x - low) / width)) + 1 || bucket > buckets) return {};
  return static_cast<int64_t>(bucket);
}

}  // namespace columnar::float_math
