#pragma once

// Comparisons in physical order, which is PostgreSQL's for integers, times and floats, and for
// bytes is that of memcmp.

#include <cstdint>

#include "vector/expression.h"

namespace columnar {

enum class Comparison : uint8_t { kLess, kLessEqual, kEqual, kNotEqual, kGreaterEqual, kGreater };

// The comparison that gives the same result with its operands exchanged.
Comparison Commute(Comparison comparison);

// Whether it holds for the result of a three-way comparison.
bool HoldsFor(Comparison comparison, int order);

// `constant` is a flat column of one row, not NULL, of the same sort of values as `operand`.
PredicatePtr MakeConstantComparison(ExpressionPtr operand, Comparison comparison,
                                    const Column& constant);

PredicatePtr MakeComparison(ExpressionPtr left, Comparison comparison, ExpressionPtr right);

// SQL's IN. `list` is a flat column of at least one row, and may hold NULLs.
PredicatePtr MakeInList(ExpressionPtr operand, Column list);

// Keeps the rows of a column of integers or floats that are not NULL and compare as asked.
void KeepCompared(const Column& column, Comparison comparison, int64_t constant, Selection& rows);
void KeepCompared(const Column& column, Comparison comparison, double constant, Selection& rows);

}  // namespace columnar
