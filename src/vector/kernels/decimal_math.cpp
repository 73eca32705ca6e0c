#include "vector/kernels/decimal_math.h"

#include <algorithm>
#include <bit>

namespace columnar::decimal_math {
namespace {

constexpr int kDigitsPerGroup = 4;

struct Division {
  __int128 quotient;
  __int128 remainder;
};

// `divisor` is positive.
Division DivideWide(__int128 dividend, __int128 divisor) {
  const bool is_narrow = static_cast<int64_t>(dividend) == dividend && divisor <= INT64_MAX;
  const __int128 quotient = is_narrow
                                ? static_cast<int64_t>(dividend) / static_cast<int64_t>(divisor)
                                : dividend / divisor;
  return {quotient, dividend - quotient * divisor};
}

// Halves go away from zero.
__int128 Rounded(Division division, __int128 divisor) {
  const __int128 rest = division.remainder < 0 ? -division.remainder : division.remainder;
  return division.quotient + (rest < divisor - rest ? 0 : division.remainder < 0 ? -1 : 1);
}

Answer Rescale(Decimal a, int64_t scale, bool rounds) {
  if (scale > kMostDigits || a.scale - scale > kMostDigits) return std::nullopt;
  if (scale >= a.scale) return RaiseScale(a, static_cast<int>(scale)) ? Answer(a) : std::nullopt;
  const __int128 unit = PowerOfTen(static_cast<int>(a.scale - scale));
  const Division division = DivideWide(a.value, unit);
  a = {rounds ? Rounded(division, unit) : division.quotient, static_cast<int>(scale)};
  return scale >= 0 || RaiseScale(a, 0) ? Answer(a) : std::nullopt;
}

int DigitsIn(__int128 magnitude) {
  const auto high = static_cast<uint64_t>(magnitude >> 64);
  const int bits = high != 0 ? 128 - std::countl_zero(high)
                             : 64 - std::countl_zero(static_cast<uint64_t>(magnitude));
  const int fewest = bits * 1233 >> 12;  // times log10(2)
  return fewest + int{magnitude >= PowerOfTen(fewest)};
}

// The first of PostgreSQL's digits, and its weight.
struct LeadingGroup {
  int weight = 0;
  int digit = 0;

  explicit LeadingGroup(Decimal a) {
    const __int128 magnitude = Absolute(a).value;
    if (magnitude == 0) return;
    weight = (DigitsIn(magnitude) - a.scale - 1) >> 2;
    const int shift = a.scale + weight * kDigitsPerGroup;
    digit = static_cast<int>(shift < 0 ? magnitude * PowerOfTen(-shift)
                                       : DivideWide(magnitude, PowerOfTen(shift)).quotient);
  }
};

// PostgreSQL aims at 16 significant digits, which it reckons by whole groups.
int ScaleOfQuotient(Decimal a, Decimal b) {
  constexpr int kSignificantDigits = 16;
  const LeadingGroup of_a(a);
  const LeadingGroup of_b(b);
  const int weight = of_a.weight - of_b.weight - int{of_a.digit <= of_b.digit};
  return std::max({kSignificantDigits - weight * kDigitsPerGroup, a.scale, b.scale});
}

int CompareMagnitudes(const NumericView& a, const NumericView& b) {
  if (a.weight != b.weight) return a.weight < b.weight ? -1 : 1;
  for (int place = 0; place < a.digits() && place < b.digits(); ++place) {
    if (a.digit(place) != b.digit(place)) return a.digit(place) - b.digit(place);
  }
  return a.digits() - b.digits();
}

int SignOf(const NumericView& a) { return a.digits() == 0 ? 0 : a.is_negative ? -1 : 1; }

}  // namespace

Answer Divide(Decimal dividend, Decimal divisor) {
  if (divisor.value == 0) return std::nullopt;
  const int scale = ScaleOfQuotient(dividend, divisor);
  const __int128 unit = Absolute(divisor).value;
  Division division{0, divisor.value < 0 ? -dividend.value : dividend.value};
  int digits = scale - dividend.scale + divisor.scale;
  if (__int128 whole = division.remainder; ShiftLeft(whole, digits)) {
    return Decimal{Rounded(DivideWide(whole, unit), unit), scale};
  }
  // Long division, by as many digits at a time as a remainder has room for.
  const int room = kMostDigits - DigitsIn(unit);
  for (division = DivideWide(division.remainder, unit); digits > 0; digits -= room) {
    const int step = std::min(digits, room);
    if (Absolute({division.quotient}).value >= PowerOfTen(kMostDigits - step)) return std::nullopt;
    const Division next = DivideWide(division.remainder * PowerOfTen(step), unit);
    division = {division.quotient * PowerOfTen(step) + next.quotient, next.remainder};
  }
  return Decimal{Rounded(division, unit), scale};
}

Answer Remainder(Decimal a, Decimal b) {
  if (b.value == 0 || !AlignScales(a, b)) return std::nullopt;
  return Decimal{DivideWide(a.value, Absolute(b).value).remainder, a.scale};
}

Answer RoundTo(Decimal a, int64_t scale) { return Rescale(a, scale, true); }
Answer TruncateTo(Decimal a, int64_t scale) { return Rescale(a, scale, false); }

Decimal Floor(Decimal a) {
  const Division division = DivideWide(a.value, PowerOfTen(a.scale));
  return {division.quotient - int{division.remainder < 0}, 0};
}

Answer Constrain(Decimal a, int64_t type_modifier) {
  constexpr int kHeaderBytes = 4;
  const int64_t precision = (type_modifier - kHeaderBytes) >> 16;
  const int64_t scale = (type_modifier - kHeaderBytes) & 0xFFFF;  // a negative one looks huge
  const Answer rounded = RoundTo(a, scale);
  if (!rounded || precision <= 0) return std::nullopt;
  const __int128 limit = PowerOfTen(static_cast<int>(std::min<int64_t>(precision, kMostDigits)));
  return Absolute(*rounded).value < limit ? rounded : std::nullopt;
}

std::optional<int64_t> WidthBucket(Decimal x, Decimal low, Decimal high, int64_t count) {
  // Beyond these, PostgreSQL's rounded quotient might reach the next whole number.
  constexpr int64_t kMostBuckets = 9999;
  constexpr int64_t kWidest = 100'000'000'000;
  Answer width = Subtract(high, low);
  Answer distance = Subtract(x, low);
  if (count <= 0 || count > kMostBuckets || !width || !distance || width->value == 0 ||
      !AlignScales(*width, *distance)) {
    return std::nullopt;
  }
  if (width->value < 0) {
    width = Negate(*width);
    distance = Negate(*distance);
  }
  if (distance->value < 0) return 0;
  if (distance->value >= width->value) return count + 1;
  if (width->value > kWidest) return std::nullopt;
  return static_cast<int64_t>(DivideWide(distance->value * count, width->value).quotient) + 1;
}

int Compare(const NumericView& a, const NumericView& b) {
  if (a.type != b.type) return a.type < b.type ? -1 : 1;
  if (SignOf(a) != SignOf(b) || SignOf(a) == 0) return SignOf(a) - SignOf(b);
  return SignOf(a) * CompareMagnitudes(a, b);
}

}  // namespace columnar::decimal_math
