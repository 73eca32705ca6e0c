#pragma once

#include "vector/expression.h"

namespace columnar {

ExpressionPtr MakeColumnInput(InputId input);

// For an operand of which only a part will be looked at.
ExpressionPtr MakePartOnly(ExpressionPtr text, TextPart part);

// `value` is a flat column of one row.
ExpressionPtr MakeConstant(Column value);

// std::nullopt is SQL's NULL.
PredicatePtr MakeConstantPredicate(std::optional<bool> value);

}  // namespace columnar
