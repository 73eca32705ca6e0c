#pragma once

// Makes a ScalarFunction of plain code for one row, such as
//
//   std::optional<double> SquareRoot(double x)
//
// Arguments may be int64_t, double, std::string_view, NumericView, Decimal or TimeSpan. A result is
// int64_t, bool, double, std::string_view, MaybeText, Decimal or TimeSpan, or an optional one of
// these, where nothing declines the row.

#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include "base/cancel.h"
#include "vector/column_access.h"
#include "vector/kernels/function.h"
#include "vector/numeric.h"

namespace columnar {

struct MaybeText {
  std::string_view text;
  bool is_null = false;
};

// PostgreSQL's interval.
struct TimeSpan {
  int64_t microseconds = 0;
  int32_t days = 0;
  int32_t months = 0;
};

namespace row_function {

template <typename T>
inline constexpr bool kIsNumber = std::is_arithmetic_v<T>;
template <typename T>
inline constexpr bool kIsNumber<std::optional<T>> = kIsNumber<T>;

template <typename T>
std::optional<T> AsOptional(T value) {
  return value;
}
template <typename T>
std::optional<T> AsOptional(std::optional<T> value) {
  return value;
}

// Gives an argument by row number, or nothing if it does not fit T.
template <typename T>
class Reader {
 public:
  Reader(const Column& column, Rows /*rows*/, Column& /*scratch*/) : column_(column) {}

  std::optional<T> operator[](uint16_t row) const {
    constexpr size_t kLongValue = 4096;
    const std::string_view bytes = column_.BytesAt(row);
    if constexpr (std::is_same_v<T, Decimal>) {
      return ToDecimal(NumericView(bytes));
    } else if constexpr (std::is_same_v<T, TimeSpan>) {
      if (bytes.size() != sizeof(TimeSpan)) return std::nullopt;
      return LoadUnaligned<TimeSpan>(bytes.data());
    } else {
      if (bytes.size() > kLongValue) CheckForCancel();
      return T(bytes);
    }
  }

 private:
  const Column& column_;
};

template <typename T>
requires kIsNumber<T>
class Reader<T> {
 public:
  Reader(const Column& column, Rows rows, Column& scratch)
      : mask_(column.entries() == 1 ? 0 : SIZE_MAX),
        values_(mask_ == 0 ? EntriesOf<T>(column).data()
                           : FlatValues(column, rows, EntriesOf<T>(scratch))) {}

  std::optional<T> operator[](uint16_t row) const { return values_[row & mask_]; }

 private:
  size_t mask_;  // lets a constant be read without a branch
  const T* values_;
};

inline void Append(std::string_view text, Column& out) {
  if (out.bytes.size() + text.size() > UINT32_MAX) CheckRoomFor(out, text.size());
  out.AppendBytes(text);
}
inline void Append(MaybeText value, Column& out) {
  value.is_null ? out.AppendNull() : Append(value.text, out);
}
inline void Append(Decimal value, Column& out) { AppendDecimal(value, out); }
inline void Append(TimeSpan value, Column& out) {
  out.AppendBytes({reinterpret_cast<const char*>(&value), sizeof value});
}

template <typename Body, typename Result, typename... Parameters>
class Loop final : public ScalarFunction {
 public:
  explicit Loop(Body body) : body_(std::move(body)) {}

  bool IsCheap() const override { return (kIsNumber<Result> && ... && kIsNumber<Parameters>); }

  void Compute(Arguments arguments, Rows rows, Column& results, Selection& declined) override {
    COLUMNAR_ASSERT(arguments.size() == sizeof...(Parameters));
    [&]<size_t... kPlace>(std::index_sequence<kPlace...>) {
      Run(rows, results, declined,
          Reader<Parameters>(*arguments[kPlace], rows, scratch_[kPlace])...);
    }
    (std::index_sequence_for<Parameters...>());
  }

 private:
  using Value = typename decltype(AsOptional(std::declval<Result>()))::value_type;

  [[gnu::always_inline]] std::optional<Value> OfRow(const std::optional<Parameters>&... values) {
    if ((!values || ...)) return std::nullopt;
    return body_(*values...);
  }

  void Run(Rows rows, Column& results, Selection& declined, const Reader<Parameters>... readers) {
    using Number = std::conditional_t<std::is_same_v<Value, double>, double, int64_t>;
    Number* numbers = nullptr;
    if constexpr (kIsNumber<Value>) {
      StartFlat(results.kind, rows.size(), results);
      numbers = EntriesOf<Number>(results).data();
    }
    for (size_t place = 0; place < rows.size(); ++place) {
      const std::optional<Value> value = OfRow(readers[rows[place]]...);
      if (!value) [[unlikely]] {
        declined.push_back(place);
        if constexpr (!kIsNumber<Value>) results.AppendBytes({});
      } else if constexpr (kIsNumber<Value>) {
        numbers[place] = *value;
      } else {
        Append(*value, results);
      }
    }
  }

  Body body_;
  std::array<Column, sizeof...(Parameters)> scratch_;
};

template <typename Body, typename Result, typename... Parameters>
FunctionPtr Make(Body body, std::function<Result(Parameters...)>* /*signature*/) {
  return std::make_unique<Loop<Body, Result, std::decay_t<Parameters>...>>(std::move(body));
}

template <typename Method>
struct SignatureOf;
template <typename Class, typename Result, typename... Parameters>
struct SignatureOf<Result (Class::*)(Parameters...)> {
  using Type = std::function<Result(Parameters...)>;
};
template <typename Class, typename Result, typename... Parameters>
struct SignatureOf<Result (Class::*)(Parameters...) const> {
  using Type = std::function<Result(Parameters...)>;
};

}  // namespace row_function

// Of an object that can be called, and may keep state.
template <typename Body>
FunctionPtr MakeRowFunction(Body body) {
  using Signature = typename row_function::SignatureOf<decltype(&Body::operator())>::Type;
  return row_function::Make(std::move(body), static_cast<Signature*>(nullptr));
}

template <auto kFunction>
FunctionPtr MakeRowFunction() {
  return row_function::Make([](const auto&... values) { return kFunction(values...); },
                            static_cast<decltype(std::function(kFunction))*>(nullptr));
}

}  // namespace columnar
