#pragma once

// Arithmetic and casts with PostgreSQL's results and errors.

#include <cstdint>

#include "vector/expression.h"

namespace columnar {

enum class NumberType : uint8_t { kInt16, kInt32, kInt64, kFloat32, kFloat64 };
enum class Operation : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kModulo };

inline bool IsFloat(NumberType type) { return type >= NumberType::kFloat32; }

// The operands are both integers or both floats, and no wider than `result`. Floats have no modulo.
ExpressionPtr MakeArithmetic(ExpressionPtr left, Operation operation, ExpressionPtr right,
                             NumberType result);

ExpressionPtr MakeCast(ExpressionPtr operand, NumberType from, NumberType to);

}  // namespace columnar
