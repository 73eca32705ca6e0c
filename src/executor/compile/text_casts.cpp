// Casts between text and numbers.

#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "pg/nodes.h"
#include "vector/kernels/number_text.h"
#include "vector/kernels/row_function.h"

extern "C" {
#include <common/shortest_dec.h>
}

namespace columnar {
namespace {

// PostgreSQL's digits are not always the C++ library's. Its routines for them keep no state.
template <typename T>
class FloatPrinter {
 public:
  std::string_view operator()(double value) {
    const int size = std::is_same_v<T, float>
                         ? float_to_shortest_decimal_bufn(static_cast<float>(value), text_.data())
                         : double_to_shortest_decimal_bufn(value, text_.data());
    return {text_.data(), static_cast<size_t>(size)};
  }

 private:
  std::array<char, DOUBLE_SHORTEST_DECIMAL_LEN> text_{};
};

FunctionPtr PrinterOf(Oid type) {
  switch (type) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
      return MakeRowFunction(number_text::IntegerPrinter());
    case FLOAT4OID:
      return extra_float_digits > 0 ? MakeRowFunction(FloatPrinter<float>()) : nullptr;
    case FLOAT8OID:
      return extra_float_digits > 0 ? MakeRowFunction(FloatPrinter<double>()) : nullptr;
    case NUMERICOID:
      return MakeRowFunction(number_text::DecimalPrinter());
    default:
      return nullptr;
  }
}

bool IsTextType(Oid type) { return type == TEXTOID || type == VARCHAROID; }

}  // namespace

FunctionPtr NumberParserOf(Oid type) {
  switch (type) {
    case INT2OID:
      return MakeRowFunction<number_text::ParseInteger<int16_t>>();
    case INT4OID:
      return MakeRowFunction<number_text::ParseInteger<int32_t>>();
    case INT8OID:
      return MakeRowFunction<number_text::ParseInteger<int64_t>>();
    case FLOAT4OID:
      return MakeRowFunction<number_text::ParseFloat<float>>();
    case FLOAT8OID:
      return MakeRowFunction<number_text::ParseFloat<double>>();
    case NUMERICOID:
      return MakeRowFunction<number_text::ParseDecimal>();
    default:
      return nullptr;
  }
}

ExpressionPtr CompileTextCast(Compiler& compiler, Expr* expression) {
  if (!IsA(expression, CoerceViaIO)) return nullptr;
  Expr* operand = castNode(CoerceViaIO, expression)->arg;
  FunctionPtr cast = IsTextType(TypeOf(operand))      ? NumberParserOf(TypeOf(expression))
                     : IsTextType(TypeOf(expression)) ? PrinterOf(TypeOf(operand))
                                                      : nullptr;
  return cast ? CompileCall(compiler, expression, OnlyOperand(operand), std::move(cast)) : nullptr;
}

}  // namespace columnar
