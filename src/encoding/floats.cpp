#include "encoding/floats.h"

#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "encoding/integers.h"
#include "encoding/patches.h"
#include "encoding/simd_kernels.h"

namespace columnar {
namespace {

constexpr std::array kExactPowersOfTen = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                          1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
constexpr size_t kFloatSample = 32;

int64_t StoredBits(double value, ValueKind kind) {
  return kind == ValueKind::kFloat32 ? std::bit_cast<int32_t>(static_cast<float>(value))
                                     : std::bit_cast<int64_t>(value);
}

double FromStoredBits(int64_t bits, ValueKind kind) {
  return kind == ValueKind::kFloat32 ? std::bit_cast<float>(static_cast<int32_t>(bits))
                                     : std::bit_cast<double>(bits);
}

bool SameBits(double left, double right) {
  return std::bit_cast<uint64_t>(left) == std::bit_cast<uint64_t>(right);
}

// Values that are too large, or not numbers, get digits that will not restore them.
void ToDigits(std::span<const double> values, ValueKind kind, size_t exponent, int64_t* digits) {
  // With more digits than these, the float's own bits are no longer.
  const double limit = kind == ValueKind::kFloat32 ? 0x1p25 : 0x1p50;
  constexpr double kRounder = 0x1.8p52;
  const double power = kExactPowersOfTen[exponent];
  for (const double value : values) {
    const double scaled = value * power;
    *digits++ = std::abs(scaled) < limit ? static_cast<int64_t>(scaled + kRounder - kRounder) : 0;
  }
}

void FromDigits(Integers digits, ValueKind kind, size_t exponent, double* out) {
  if (kind == ValueKind::kFloat32) {
    MultiplyDigitsAsFloat(digits, 1 / kExactPowersOfTen[exponent], out);
  } else {
    DivideDigits(digits, kExactPowersOfTen[exponent], out);
  }
}

std::optional<size_t> ChooseExponent(std::span<const double> values, ValueKind kind) {
  const size_t count = std::min(kFloatSample, values.size());
  std::array<double, kFloatSample> sample;
  for (size_t i = 0; i < count; ++i) sample[i] = values[i * values.size() / count];

  // A digit costs every value 3.3 bits, and a patch costs one value about 70.
  constexpr size_t kPatchCostInDigits = 20;
  std::optional<size_t> best;
  size_t best_cost = SIZE_MAX;
  for (size_t exponent = 0; exponent < kExactPowersOfTen.size(); ++exponent) {
    std::array<int64_t, kFloatSample> digits;
    std::array<double, kFloatSample> restored;
    ToDigits({sample.data(), count}, kind, exponent, digits.data());
    FromDigits({digits.data(), count}, kind, exponent, restored.data());
    size_t misses = 0;
    for (size_t i = 0; i < count; ++i) misses += SameBits(sample[i], restored[i]) ? 0 : 1;
    const size_t cost = exponent * count + misses * kPatchCostInDigits;
    if (misses <= count / 4 && cost < best_cost) {
      best = exponent;
      best_cost = cost;
    }
    if (misses == 0) break;
  }
  return best;
}

bool TryEncodeDecimal(std::span<const double> values, ValueKind kind, Encoder& out) {
  const std::optional<size_t> exponent = ChooseExponent(values, kind);
  if (!exponent) return false;
  Buffer<int64_t> digits(values.size());
  Buffer<double> restored(values.size());
  ToDigits(values, kind, *exponent, digits.data());
  FromDigits(digits, kind, *exponent, restored.data());
  Patches patches;
  for (size_t i = 0; i < values.size(); ++i) {
    if (SameBits(values[i], restored[i])) continue;
    patches.Add(i, StoredBits(values[i], kind));
    if (i > 0) digits[i] = digits[i - 1];
  }
  if (patches.size() > values.size() / 2) return false;
  out.Begin(Encoding::kDecimal);
  out.Byte(*exponent);
  EncodeIntegers(digits, out);
  patches.Encode(out);
  return true;
}

}  // namespace

void EncodeFloats(std::span<const double> values, ValueKind kind, Encoder& out) {
  if (TryEncodeDecimal(values, kind, out)) return;
  Buffer<int64_t> bits(values.size());
  for (size_t i = 0; i < values.size(); ++i) bits[i] = StoredBits(values[i], kind);
  out.Begin(Encoding::kFloatBits);
  EncodeIntegers(bits, out);
}

void DecodeFloats(ByteReader& in, ValueKind kind, std::span<double> out) {
  const Encoding encoding = ReadEncoding(in);
  Buffer<int64_t> integers;
  if (encoding == Encoding::kFloatBits) {
    DecodeIntegers(in, out.size(), integers);
    for (size_t i = 0; i < out.size(); ++i) out[i] = FromStoredBits(integers[i], kind);
    return;
  }
  CheckIntact(encoding == Encoding::kDecimal, "Floats have an unknown encoding.");
  const size_t exponent = in.VarintUpTo(kExactPowersOfTen.size() - 1);
  DecodeIntegers(in, out.size(), integers);
  FromDigits(integers, kind, exponent, out.data());
  Patches::Decode(in, out.size()).ForEach([&](size_t position, int64_t bits) {
    out[position] = FromStoredBits(bits, kind);
  });
}

}  // namespace columnar
