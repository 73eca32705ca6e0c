#include "vector/kernels/decimal_terms.h"

#include "vector/kernels/number_text.h"
#include "vector/kernels/time_math.h"

namespace columnar {
namespace {

constexpr int kScaleOfEpoch = 6;

// `read` gives the value of an entry of the argument.
template <typename Read>
class ArgumentTerm final : public DecimalTerm {
 public:
  ArgumentTerm(size_t argument, Read read) : argument_(argument), read_(read) {}

  void Bind(Arguments arguments, size_t rows) override {
    column_ = arguments[argument_];
    const bool repeats =
        IsBytes(column_->kind) && column_->IsDictionary() && column_->entries() * size_t{2} < rows;
    entries_.assign(repeats ? column_->entries() : 0, std::nullopt);
  }

  [[gnu::flatten]] const TermValues& Compute(Rows rows, bool* declined) override {
    const Column& column = *column_;
    if (entries_.empty()) {
      for (size_t i = 0; i < rows.size(); ++i)
        values_.Put(i, read_(column, column.EntryOf(rows[i])), declined);
      return values_;
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      // An entry that no row uses need not be a value, so each is read when it is met.
      std::optional<Decimal>& known = entries_[column.codes[rows[i]]];
      if (!known) known = read_(column, column.codes[rows[i]]);
      values_.Put(i, known, declined);
    }
    return values_;
  }

 private:
  size_t argument_;
  Read read_;
  const Column* column_ = nullptr;
  std::vector<std::optional<Decimal>> entries_;
  TermValues values_{};
};

template <typename Read>
TermPtr MakeArgumentTerm(size_t argument, Read read) {
  return std::make_unique<ArgumentTerm<Read>>(argument, read);
}

std::optional<Decimal> AsSeconds(time_math::Answer microseconds) {
  return microseconds ? std::optional(Decimal{*microseconds, kScaleOfEpoch}) : std::nullopt;
}

}  // namespace

TermPtr MakeNumericTerm(size_t argument) {
  return MakeArgumentTerm(argument, [](const Column& column, uint32_t entry) {
    return ToDecimal(NumericView(column.BytesOfEntry(entry)));
  });
}

TermPtr MakeIntegerTerm(size_t argument) {
  return MakeArgumentTerm(argument, [](const Column& column, uint32_t entry) {
    return std::optional(Decimal{column.integers[entry], 0});
  });
}

TermPtr MakeFloatTerm(size_t argument, ValueKind kind) {
  return MakeArgumentTerm(argument, [kind](const Column& column, uint32_t entry) {
    return kind == ValueKind::kFloat32 ? number_text::FloatToDecimal<float>(column.floats[entry])
                                       : number_text::FloatToDecimal<double>(column.floats[entry]);
  });
}

TermPtr MakeEpochOfMoment(size_t argument) {
  return MakeArgumentTerm(argument, [](const Column& column, uint32_t entry) {
    return AsSeconds(time_math::MicrosecondsSince1970(column.integers[entry]));
  });
}

TermPtr MakeEpochOfSpan(size_t argument) {
  return MakeArgumentTerm(argument, [](const Column& column, uint32_t entry) {
    return AsSeconds(
        time_math::MicrosecondsIn(ByteReader(column.BytesOfEntry(entry)).Fixed<TimeSpan>()));
  });
}

}  // namespace columnar
