#pragma once

// Between jsonb scalars and SQL's values, as row functions. Containers are declined.

#include <optional>
#include <string_view>

#include "vector/kernels/number_text.h"
#include "vector/kernels/row_function.h"

namespace columnar::json_scalars {

std::optional<Decimal> ToDecimal(std::string_view document);
std::optional<bool> ToBoolean(std::string_view document);

// A cast by way of numeric.
template <auto kCast>
decltype(kCast(Decimal())) ToNumber(std::string_view document) {
  const std::optional<Decimal> number = ToDecimal(document);
  return number ? kCast(*number) : std::nullopt;
}

// As ->> gives it.
class ToText {
 public:
  std::optional<MaybeText> operator()(std::string_view document);

 private:
  number_text::DecimalPrinter print_;
};

struct FromText {
  Buffer<char> document;
  std::string_view operator()(std::string_view text);
};

struct FromInteger {
  Buffer<char> document;
  std::string_view operator()(int64_t value);
};

}  // namespace columnar::json_scalars
