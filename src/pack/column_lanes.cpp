#include "pack/column_lanes.h"

#include <array>
#include <bit>
#include <cmath>

#include "encoding/column_encoding.h"
#include "vector/numeric.h"

namespace columnar {
namespace {

constexpr std::array kDecimalUnits = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};

void SplitNulls(const Column& column, LaneSink sink) {
  const bool has_nulls = std::ranges::count(column.nulls, 1) > 0;
  sink.rest.Byte(has_nulls ? 1 : 0);
  if (!has_nulls) return;
  Lane& flags = sink.lanes.emplace_back(column.rows);
  std::ranges::copy(column.nulls, flags.begin());
}

// Starts `out`.
void JoinNulls(ValueKind kind, LaneSource& source, Column& out) {
  out.Reset(kind);
  out.rows = source.wanted.CountOf(source.rows);
  if (source.rest.VarintUpTo(1) == 0) return;
  const Integers flags = source.NextLane();
  out.nulls.resize(out.rows);
  for (uint32_t row = 0; row < out.rows; ++row) out.nulls[row] = flags[source.wanted[row]] != 0;
}

// A NULL repeats its neighbour, which costs next to nothing.
template <typename Value>
void AddLane(const Column& column, LaneSink sink, Value value) {
  Lane& lane = sink.lanes.emplace_back(column.rows);
  for (uint32_t row = 0; row < column.rows; ++row)
    lane[row] = !column.IsNull(row) ? value(row) : row > 0 ? lane[row - 1] : 0;
}

// A float is the nearest decimal, and how many floats it lies from that. So a sum of decimals,
// which is off by a rounding or two, is still short.
struct FloatParts {
  ValueKind kind;
  double unit;

  int64_t BitsOf(double value) const {
    return kind == ValueKind::kFloat32 ? std::bit_cast<int32_t>(static_cast<float>(value))
                                       : std::bit_cast<int64_t>(value);
  }
  int64_t Digits(double value) const {
    return std::abs(value * unit) < 0x1p62 ? std::llrint(value * unit) : 0;
  }
  int64_t BitsOfDigits(int64_t digits) const { return BitsOf(static_cast<double>(digits) / unit); }
  int64_t Offset(double value) const { return BitsOf(value) - BitsOfDigits(Digits(value)); }
  double Join(int64_t digits, int64_t offset) const {
    const int64_t bits = BitsOfDigits(digits) + offset;
    return kind == ValueKind::kFloat32 ? std::bit_cast<float>(static_cast<int32_t>(bits))
                                       : std::bit_cast<double>(bits);
  }
};

size_t ChooseDecimals(const Column& column) {
  // A decimal costs 3.3 bits. Counting 4 keeps floats that are no decimals from taking many.
  constexpr size_t kBitsOfDecimal = 4;
  const uint32_t stride = column.rows / 64 | 1;
  size_t best = 0;
  size_t best_bits = SIZE_MAX;
  for (size_t decimals = 0; decimals < kDecimalUnits.size(); ++decimals) {
    const FloatParts parts = {column.kind, kDecimalUnits[decimals]};
    size_t bits = 0;
    for (uint32_t row = 0; row < column.rows; row += stride) {
      if (column.IsNull(row)) continue;
      const int64_t offset = parts.Offset(column.floats[row]);
      bits += decimals * kBitsOfDecimal +
              std::bit_width(offset < 0 ? Distance(offset, 0) : Distance(0, offset));
    }
    if (bits >= best_bits) continue;
    best = decimals;
    best_bits = bits;
  }
  return best;
}

std::optional<Decimal> ShortDecimal(std::string_view bytes) {
  const std::optional<Decimal> number = ToDecimal(NumericView(bytes));
  return number && number->value == static_cast<int64_t>(number->value) ? number : std::nullopt;
}

// PostgreSQL trusts a numeric's digits, so they are checked and laid out anew.
void AppendCheckedNumeric(std::string_view bytes, Column& out) {
  const NumericView number(bytes);
  if (number.type != NumericView::Class::kFinite) return AppendSpecialNumeric(number.type, out);
  Buffer<uint16_t> digits(number.digits());
  for (int place = 0; place < number.digits(); ++place) {
    digits[place] = number.digit(place);
    CheckIntact(digits[place] < kNumericBase, "A numeric has a digit that is out of range.");
  }
  AppendNumeric(number.is_negative, number.weight, number.scale, digits, out);
}

}  // namespace

void SplitValues(const Column& column, LaneSink sink) {
  if (IsBytes(column.kind)) return EncodeColumn(column, sink.rest);
  SplitNulls(column, sink);
  if (column.kind == ValueKind::kInteger)
    return AddLane(column, sink, [&](uint32_t row) { return column.integers[row]; });
  const size_t decimals = ChooseDecimals(column);
  const FloatParts parts = {column.kind, kDecimalUnits[decimals]};
  sink.rest.Varint(decimals);
  AddLane(column, sink, [&](uint32_t row) { return parts.Digits(column.floats[row]); });
  AddLane(column, sink, [&](uint32_t row) { return parts.Offset(column.floats[row]); });
}

void JoinValues(ValueKind kind, LaneSource& source, Column& out) {
  const Wanted wanted = source.wanted;
  if (IsBytes(kind)) return DecodeColumn(source.rest, kind, source.rows, wanted, out);
  JoinNulls(kind, source, out);
  const Integers values = source.NextLane();
  if (kind == ValueKind::kInteger) {
    out.integers.resize(out.rows);
    for (uint32_t row = 0; row < out.rows; ++row) out.integers[row] = values[wanted[row]];
    return;
  }
  const FloatParts parts = {kind, kDecimalUnits[source.rest.VarintUpTo(kDecimalUnits.size() - 1)]};
  const Integers offsets = source.NextLane();
  out.floats.resize(out.rows);
  for (uint32_t row = 0; row < out.rows; ++row)
    out.floats[row] = parts.Join(values[wanted[row]], offsets[wanted[row]]);
}

void SplitNumerics(const Column& column, LaneSink sink) {
  Buffer<Decimal> numbers(column.rows);
  for (uint32_t row = 0; row < column.rows; ++row) {
    const std::optional<Decimal> number =
        column.IsNull(row) ? Decimal() : ShortDecimal(column.BytesAt(row));
    if (!number) {
      sink.rest.Byte(0);
      return SplitValues(column, sink);
    }
    numbers[row] = *number;
  }
  sink.rest.Byte(1);
  SplitNulls(column, sink);
  AddLane(column, sink, [&](uint32_t row) { return static_cast<int64_t>(numbers[row].value); });
  AddLane(column, sink, [&](uint32_t row) { return int64_t{numbers[row].scale}; });
}

void JoinNumerics(LaneSource& source, Column& out) {
  Column stored;
  out.Reset(ValueKind::kBytes);
  if (source.rest.VarintUpTo(1) == 0) {
    JoinValues(ValueKind::kBytes, source, stored);
    for (uint32_t row = 0; row < stored.rows; ++row)
      stored.IsNull(row) ? AppendDecimal({}, out) : AppendCheckedNumeric(stored.BytesAt(row), out);
  } else {
    JoinNulls(ValueKind::kBytes, source, stored);
    const Integers digits = source.NextLane();
    const Integers scales = source.NextLane();
    for (uint32_t row = 0; row < stored.rows; ++row) {
      const int64_t scale = scales[source.wanted[row]];
      CheckIntact(scale >= 0 && scale <= Decimal::kMaxDigits, "A numeric has too many decimals.");
      AppendDecimal({digits[source.wanted[row]], static_cast<int>(scale)}, out);
    }
  }
  out.nulls = std::move(stored.nulls);
}

}  // namespace columnar
