#pragma once

// A formula of numeric values as one function, whose terms hand each other Decimals. Writing each
// result in PostgreSQL's digits and reading it again would cost several times the arithmetic.

#include <array>
#include <memory>

#include "vector/column_access.h"
#include "vector/kernels/row_function.h"

namespace columnar {

// The values of a term for a few rows.
struct TermValues {
  static constexpr size_t kRows = 128;

  std::array<__int128, kRows> values;
  std::array<int, kRows> scales;

  Decimal operator[](size_t place) const { return {values[place], scales[place]}; }
  // A value that is missing, or too large to compute with, becomes zero and declines its row.
  void Put(size_t place, const std::optional<Decimal>& value, bool* declined) {
    const bool is_usable = value && IsComputable(*value);
    values[place] = is_usable ? value->value : 0;
    scales[place] = is_usable ? value->scale : 0;
    if (!is_usable) declined[place] = true;
  }
};

class DecimalTerm {
 public:
  virtual ~DecimalTerm() = default;
  // Before the first rows of each batch, of which there are `rows` in all.
  virtual void Bind(Arguments arguments, size_t rows) = 0;
  // For at most TermValues::kRows rows. It sets `declined` at the places that it cannot compute.
  virtual const TermValues& Compute(Rows rows, bool* declined) = 0;
};
using TermPtr = std::unique_ptr<DecimalTerm>;

// Terms that read one of the function's arguments.
TermPtr MakeNumericTerm(size_t argument);
TermPtr MakeIntegerTerm(size_t argument);
TermPtr MakeFloatTerm(size_t argument, ValueKind kind);
TermPtr MakeEpochOfMoment(size_t argument);
TermPtr MakeEpochOfSpan(size_t argument);

namespace decimal_terms {

// Applies `Body`, a function of Decimals, to some terms.
template <typename Body, size_t kOperands>
class Application {
 public:
  Application(Body body, std::array<TermPtr, kOperands> operands)
      : body_(body), operands_(std::move(operands)) {}

  void Bind(Arguments arguments, size_t rows) {
    for (const TermPtr& operand : operands_) operand->Bind(arguments, rows);
  }
  template <typename Take>
  void ForEach(Rows rows, bool* declined, Take&& take) {
    const TermValues& first = operands_[0]->Compute(rows, declined);
    if constexpr (kOperands == 1) {
      for (size_t i = 0; i < rows.size(); ++i) take(i, row_function::AsOptional(body_(first[i])));
    } else {
      const TermValues& second = operands_[1]->Compute(rows, declined);
      for (size_t i = 0; i < rows.size(); ++i)
        take(i, row_function::AsOptional(body_(first[i], second[i])));
    }
  }

 private:
  Body body_;
  std::array<TermPtr, kOperands> operands_;
};

template <typename Applied>
class Inner final : public DecimalTerm {
 public:
  explicit Inner(Applied applied) : applied_(std::move(applied)) {}

  void Bind(Arguments arguments, size_t rows) override { applied_.Bind(arguments, rows); }
  [[gnu::flatten]] const TermValues& Compute(Rows rows, bool* declined) override {
    applied_.ForEach(rows, declined, [&](size_t place, const std::optional<Decimal>& value) {
      results_.Put(place, value, declined);
    });
    return results_;
  }

 private:
  Applied applied_;
  TermValues results_{};
};

template <typename Applied>
class Outermost final : public ScalarFunction {
 public:
  explicit Outermost(Applied applied) : applied_(std::move(applied)) {}

  void Compute(Arguments arguments, Rows rows, Column& results, Selection& declined) override {
    applied_.Bind(arguments, rows.size());
    if (!IsBytes(results.kind)) StartFlat(results.kind, rows.size(), results);
    for (size_t first = 0; first < rows.size(); first += TermValues::kRows) {
      std::array<bool, TermValues::kRows> is_declined{};
      const Rows some = rows.subspan(first, std::min(TermValues::kRows, rows.size() - first));
      applied_.ForEach(some, is_declined.data(),
                       [&]<typename T>(size_t place, const std::optional<T>& value) {
                         if (!value || is_declined[place]) declined.push_back(first + place);
                         if constexpr (std::is_same_v<T, Decimal>) {
                           AppendDecimal(value.value_or(Decimal{}), results);
                         } else {
                           EntriesOf<T>(results)[first + place] = value.value_or(0);
                         }
                       });
    }
  }

 private:
  Applied applied_;
};

}  // namespace decimal_terms

// `body` takes a Decimal for each operand, and gives one, or an optional one.
template <typename Body, size_t kOperands>
TermPtr MakeTerm(Body body, std::array<TermPtr, kOperands> operands) {
  using Applied = decimal_terms::Application<Body, kOperands>;
  return std::make_unique<decimal_terms::Inner<Applied>>(Applied(body, std::move(operands)));
}

// The same for the whole formula, which may also give an integer, a boolean or a double.
template <typename Body, size_t kOperands>
FunctionPtr MakeFormula(Body body, std::array<TermPtr, kOperands> operands) {
  using Applied = decimal_terms::Application<Body, kOperands>;
  return std::make_unique<decimal_terms::Outermost<Applied>>(Applied(body, std::move(operands)));
}

}  // namespace columnar
