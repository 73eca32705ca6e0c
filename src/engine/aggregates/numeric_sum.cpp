#include "engine/aggregates/functions.h"
#include "engine/aggregates/state_aggregate.h"
#include "vector/numeric.h"

namespace columnar {
namespace {

// Adds in 128 bits while it can, and keeps the rest as a sum for each digit.
class NumericSum {
 public:
  using Value = std::string_view;

  // A number of a few digits, unless its scale is negative.
  struct Parsed {
    int64_t value = 0;
    int scale = -1;
  };

  static Parsed Parse(std::string_view bytes) {
    const std::optional<Decimal> decimal =
        bytes.size() >= sizeof(uint16_t) ? ToDecimal(NumericView(bytes)) : std::nullopt;
    if (!decimal || decimal->value != static_cast<int64_t>(decimal->value)) return {};
    return {static_cast<int64_t>(decimal->value), decimal->scale};
  }
  bool AddParsed(Parsed number) {
    __int128 sum = 0;
    if (number.scale != small_.sum.scale ||
        __builtin_add_overflow(small_.sum.value, number.value, &sum))
      return false;
    small_.sum.value = sum;
    ++small_.count;
    return true;
  }
  size_t AddParsedRun(const Parsed* entries, const uint16_t* codes, Rows rows) {
    if (rows.size() == 1) return 0;
    const int scale = small_.sum.scale;
    __int128 sum = 0;
    size_t count = 0;
    for (; count < rows.size() && entries[codes[rows[count]]].scale == scale; ++count)
      sum += entries[codes[rows[count]]].value;
    if (!TryAdd({sum, scale})) return 0;
    small_.count += static_cast<int64_t>(count);
    return count;
  }

  void Add(std::string_view bytes) {
    const NumericView number(bytes);
    small_.classes |= BitOf(number.type);
    small_.shown_scale = std::max(small_.shown_scale, number.scale);
    const std::optional<Decimal> decimal = ToDecimal(number);
    ++small_.count;
    if (!decimal || !TryAdd(*decimal)) AddDigits(number);
  }

  void Merge(const NumericSum& later) {
    small_.count += later.small_.count;
    small_.classes |= later.small_.classes;
    small_.shown_scale = std::max(small_.shown_scale, later.small_.shown_scale);
    if (!TryAdd(later.small_.sum)) AddDigits(later.small_.sum);
    for (size_t i = 0; i < later.digit_sums_.size(); ++i) {
      SumAt(later.small_.least_weight + static_cast<int>(i)) += later.digit_sums_[i];
    }
  }

  void Finish(unsigned result, Column& out) const {
    using Class = NumericView::Class;
    if (result == 1) return out.AppendInteger(small_.count);
    if (small_.count == 0) return out.AppendNull();
    const auto has = [this](Class type) { return (small_.classes & BitOf(type)) != 0; };
    if (has(Class::kNaN) || (has(Class::kInfinity) && has(Class::kMinusInfinity))) {
      return AppendSpecialNumeric(Class::kNaN, out);
    }
    for (const Class infinity : {Class::kInfinity, Class::kMinusInfinity}) {
      if (has(infinity)) return AppendSpecialNumeric(infinity, out);
    }
    if (digit_sums_.empty() && small_.sum.scale == small_.shown_scale)
      return AppendDecimal(small_.sum, out);
    NumericSum whole = *this;
    whole.AddDigits(small_.sum);
    whole.AppendDigits(out);
  }

  void Save(ByteWriter& out) const {
    out.Fixed(small_);
    for (const int64_t sum : digit_sums_) out.Fixed(sum);
  }
  void Load(ByteReader& in) {
    small_ = in.Fixed<Small>();
    while (in.remaining() > 0) digit_sums_.push_back(in.Fixed<int64_t>());
  }
  size_t HeapBytes() const { return digit_sums_.capacity() * sizeof(int64_t); }

 protected:
  int shown_scale() const { return small_.shown_scale; }

 private:
  struct Small {
    Decimal sum;
    int64_t count = 0;
    int shown_scale = 0;
    int least_weight = 0;  // of digit_sums_[0]
    unsigned classes = 0;
  };

  static unsigned BitOf(NumericView::Class type) { return 1U << static_cast<int>(type); }

  bool TryAdd(Decimal other) {
    Decimal sum = small_.sum;
    Decimal& coarser = sum.scale < other.scale ? sum : other;
    const int scale = std::max(sum.scale, other.scale);
    if (coarser.scale != scale &&
        __builtin_mul_overflow(coarser.value, PowerOfTen(scale - coarser.scale), &coarser.value)) {
      return false;
    }
    if (__builtin_add_overflow(sum.value, other.value, &sum.value)) return false;
    small_.sum = {sum.value, scale};
    return true;
  }

  int64_t& SumAt(int weight) {
    if (digit_sums_.empty()) small_.least_weight = weight;
    if (weight < small_.least_weight) {
      digit_sums_.insert(digit_sums_.begin(), small_.least_weight - weight, 0);
      small_.least_weight = weight;
    }
    const size_t place = weight - small_.least_weight;
    if (place >= digit_sums_.size()) digit_sums_.resize(place + 1);
    return digit_sums_[place];
  }

  void AddDigits(const NumericView& number) {
    for (int place = number.digits() - 1; place >= 0; --place) {
      SumAt(number.weight - place) +=
          number.is_negative ? -number.digit(place) : number.digit(place);
    }
  }
  void AddDigits(Decimal number) {
    Column column;
    column.Reset(ValueKind::kBytes);
    AppendDecimal(number, column);
    AddDigits(NumericView(column.BytesAt(0)));
  }

  // The digits from the least, unless the sums times `sign` are negative.
  std::optional<std::vector<uint16_t>> Carried(int sign) const {
    std::vector<uint16_t> digits;
    int64_t carry = 0;
    for (size_t place = 0; place < digit_sums_.size() || carry > 0; ++place) {
      carry += place < digit_sums_.size() ? digit_sums_[place] * sign : 0;
      const int64_t digit = (carry % kNumericBase + kNumericBase) % kNumericBase;
      digits.push_back(digit);
      carry = (carry - digit) / kNumericBase;
    }
    return carry < 0 ? std::nullopt : std::optional(std::move(digits));
  }

  void AppendDigits(Column& out) const {
    for (const int sign : {1, -1}) {
      std::optional<std::vector<uint16_t>> digits = Carried(sign);
      if (!digits) continue;
      std::ranges::reverse(*digits);
      const int weight = small_.least_weight + static_cast<int>(digits->size()) - 1;
      return AppendNumeric(sign < 0, weight, small_.shown_scale, *digits, out);
    }
  }

  Small small_;
  std::vector<int64_t> digit_sums_;
};

class SumOfSquares : public NumericSum {
 public:
  void Finish(unsigned result, Column& out) const {
    CheckScaleOfSquares(shown_scale());
    NumericSum::Finish(result, out);
  }
};

}  // namespace

AggregateFunctionPtr MakeSumOfSquares() {
  return MakeStateAggregate(SumOfSquares{}, {ValueKind::kBytes});
}

AggregateFunctionPtr MakeNumericSum() {
  return MakeStateAggregate(NumericSum{}, {ValueKind::kBytes, ValueKind::kInteger});
}

}  // namespace columnar
